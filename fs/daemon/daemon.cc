#include "fs/daemon/daemon.h"

#include <linux/securebits.h>
#include <malloc.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "control/client.h"
#include "fs/daemon/threads.h"
#include "fs/fuse/session.h"
#include "fs/fuse/workers.h"
#include "fs/lockstep/lockstep.h"
#include "fs/store/page.h"

namespace orderfs::fs {
namespace {

std::atomic<RequestLoop*> signalled_workers = nullptr;

// While it lives, the signals that would end the process interrupt the workers.
class StopSignals {
 public:
  explicit StopSignals(RequestLoop& workers) {
    signalled_workers = &workers;
    struct sigaction action {};
    action.sa_flags = SA_RESTART;
    action.sa_handler = [](int) {
      const int saved = errno;
      if (RequestLoop* target = signalled_workers) target->interrupt();
      errno = saved;
    };
    sigset_t stops;
    ::sigemptyset(&stops);
    for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
      ::sigaction(number, &action, nullptr);
      ::sigaddset(&stops, number);
    }
    ::pthread_sigmask(SIG_UNBLOCK, &stops, nullptr);
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals() { signalled_workers = nullptr; }
};

// By default each thread takes 8 MB of address space for its stack, and 64 MB for a heap of its
// own. Under `ulimit -v` those would crowd out the held pages.
void prepare_memory() {
  rlimit address_space{};
  ::getrlimit(RLIMIT_AS, &address_space);
  if (address_space.rlim_cur != RLIM_INFINITY) ::mallopt(M_ARENA_MAX, 1);
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kMiB);
  ::pthread_setattr_default_np(&attributes);
  ::pthread_attr_destroy(&attributes);
  constexpr Bytes kLeastMemory = 96 * kMiB;
  if (!can_allocate(kLeastMemory)) {
    throw Error("the daemon needs {} of memory and cannot have it; see ulimit -v and ulimit -d",
                exact_size(kLeastMemory));
  }
}

// Before any thread starts: they inherit it.
void prepare_process() {
  prepare_memory();
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  ::umask(077);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Root creates files under the caller's ids but without the caller's supplementary groups. The
  // kernel has checked the permission, so root keeps its capabilities meanwhile.
  if (::geteuid() == 0) {
    ::prctl(PR_SET_SECUREBITS, ::prctl(PR_GET_SECUREBITS) | SECBIT_NO_SETUID_FIXUP);
  }
}

// Two daemons would each hold bytes that the other cannot see.
Fd claim_directory(const std::filesystem::path& directory) {
  Fd fd(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd) throw Error("cannot open {}: {}", directory.native(), errno_text(errno));
  if (::flock(fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("{} is already behind an orderfs mount; unmount that first", directory.native());
  }
  return fd;
}

// The trace's file. One that we made is removed again unless the mount comes up.
class TraceFile {
 public:
  explicit TraceFile(const std::filesystem::path& path) : path_(path) {
    // Paths and process titles are as private as the directory that they describe.
    fd_.reset(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    made_ = static_cast<bool>(fd_);
    if (!fd_ && errno == EEXIST) {
      struct stat status {};
      if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
        throw Error("the trace {} exists; remove it or choose another --trace", path.native());
      }
      fd_.reset(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    }
    if (!fd_) throw Error("cannot create the trace {}: {}", path.native(), errno_text(errno));
  }
  ~TraceFile() {
    if (made_) ::unlink(path_.c_str());
  }

  Fd take() { return std::move(fd_); }
  void keep() { made_ = false; }

 private:
  std::filesystem::path path_;
  Fd fd_;
  bool made_ = false;
};

trace::Header header_for(const MountOptions& options, const Clock& clock) {
  const timespec date = clock.date();
  const Duration started =
      std::chrono::seconds(date.tv_sec) + Duration(date.tv_nsec) - clock.now().time_since_epoch();
  return {.program_version = ORDERFS_VERSION,
          .virtual_clock = !options.virtual_clock.empty(),
          .reads_traced = options.trace_reads,
          .started_unix_ns = started.count(),
          .directory = options.directory};
}

[[noreturn]] void report_unwritten(const MountOptions& options,
                                   const std::vector<Unlanded>& files) {
  std::string list;
  for (const Unlanded& file : files) {
    list += fmt::format("{}{} ({}: {})", list.empty() ? "" : ", ", printable(file.path),
                        human_size(file.bytes), errno_text(file.error));
  }
  ::syslog(LOG_ERR, "unwritten in %s: %s", options.directory.c_str(), list.c_str());
  try {
    write_file(unwritten_list_for(options.trace), list + "\n");
  } catch (const Error& error) {
    ::syslog(LOG_ERR, "%s", error.what());
  }
  throw Error("unsynced bytes could not be written and are lost: {}", list);
}

// Leaves the caller's terminal, pipes and directory, so that nobody waits for the daemon.
void detach(int keep) {
  ::setsid();
  if (::chdir("/") != 0) throw Error("cannot enter /: {}", errno_text(errno));
  const int null = ::open("/dev/null", O_RDWR);
  for (int fd = 0; fd <= 2; ++fd) ::dup2(null, fd);
  ::close_range(3, keep - 1, 0);
  ::close_range(keep + 1, ~0U, 0);
}

// Starts whatever rings the engine's alarm and lands its bytes, for as long as the result lives.
using StartThreads = std::function<std::vector<std::jthread>(std::function<void()> tick)>;

void serve_in(const Surroundings& surroundings, RequestLoop& workers, const StartThreads& start,
              const MountOptions& options, const OnMounted& mounted) {
  Fd root = claim_directory(options.directory);
  TraceFile trace_file(options.trace);
  // On a virtual clock nobody loses time by waiting for the trace's disk.
  trace::Writer trace(
      trace_file.take(), header_for(options, surroundings.clock),
      {.size_limit = options.trace_limit, .lossless = !options.virtual_clock.empty()});
  HostFilesystems filesystems;
  const StopSignals signals(workers);
  Engine engine(options.settings, trace, surroundings);
  Recorder recorder(options.changes);
  Tree tree(std::move(root), engine.files, filesystems, recorder);
  Handles handles(tree, engine.files, filesystems, options.trace_reads);
  ShortCut short_cut(engine, trace, options.trace_reads);
  Commands commands(options, engine, short_cut, trace, [&] { workers.interrupt(); });
  Session session(options, {engine, tree, handles, short_cut, commands, workers});
  trace_file.keep();
  ::unlink(unwritten_list_for(options.trace).c_str());  // it would be taken for ours

  // Emptying the kernel's cache hands us what was dirtied through mmap, and after a power cut
  // keeps lost bytes from being read. It needs the workers, so they stop last.
  workers.on_interrupt([&] {
    workers.step_aside();
    short_cut.stop();
    engine.panel.stop_modelling();
    for (const NodeId node : handles.open_files()) session.flush_kernel_cache(node);
    workers.stop();
  });
  std::vector<Unlanded> unwritten;
  {
    const std::vector<std::jthread> threads = start([&] { engine.core.tick(); });
    const std::jthread sweeper = short_cut.start();
    mounted({session.takes_syncfs()});
    session.serve();
    commands.withdraw_crash(nullptr);
    short_cut.stop();
    engine.panel.stop_modelling();
    unwritten = engine.panel.drain();
  }
  trace.close();
  session.unmount();
  if (!unwritten.empty() && !engine.core.crashed()) report_unwritten(options, unwritten);
}

}  // namespace

void serve_mount(const MountOptions& options, const OnMounted& mounted) {
  prepare_process();
  FuseCallers callers;
  if (!options.virtual_clock.empty()) {
    Lockstep all(options.virtual_clock, callers);
    const auto start = [&](std::function<void()> tick) {
      all.on_alarm(std::move(tick));
      return std::vector<std::jthread>();
    };
    return serve_in({all, all.callers(), all, all, memory_for_pages()}, all, start, options,
                    mounted);
  }
  WallClock clock;
  Workers workers;
  JobThread lander;
  const auto start = [&](std::function<void()> tick) {
    std::vector<std::jthread> threads;  // they end in this order
    threads.push_back(clock.start(std::move(tick)));
    threads.push_back(lander.start("orderfs-lander"));
    return threads;
  };
  serve_in({clock, callers, workers, lander, memory_for_pages()}, workers, start, options, mounted);
}

Mounted spawn_mount(const MountOptions& options) {
  // No error reads like these.
  constexpr std::string_view kMounted = "\n";
  constexpr std::string_view kTakesSyncfs = "\n\n";
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text(errno));
  const Fd from_daemon(ends[0]);
  // Above the standard descriptors, even if the caller closed those.
  Fd to_parent(::fcntl(ends[1], F_DUPFD_CLOEXEC, 4));
  ::close(ends[1]);
  std::fflush(nullptr);
  const pid_t daemon = ::fork();
  if (daemon < 0) throw Error("cannot start the daemon: {}", errno_text(errno));
  if (daemon == 0) {
    int status = 0;
    try {
      detach(to_parent.get());
      serve_mount(options, [&](Mounted mount) {
        write_all(Fd(std::move(to_parent)).get(), mount.takes_syncfs ? kTakesSyncfs : kMounted);
      });
    } catch (const std::exception& error) {
      if (to_parent) write_all(to_parent.get(), error.what());
      status = 1;
    }
    std::exit(status);
  }

  to_parent.reset();
  std::string said;
  std::array<char, 1024> buffer;
  for (ssize_t got = 0; (got = ::read(from_daemon.get(), buffer.data(), buffer.size())) != 0;) {
    if (got > 0) said.append(buffer.data(), got);
  }
  if (said != kMounted && said != kTakesSyncfs) {
    ::waitpid(daemon, nullptr, 0);
    throw Error("{}", said.empty() ? "the daemon died before it could mount" : said);
  }
  control::Client(options.mountpoint).command(ORDERFS_COMMAND_STATUS);
  return {said == kTakesSyncfs};
}

}  // namespace orderfs::fs
