#include "lab/host/process.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <thread>

#include "base/text.h"
#include "lab/host/run_clock.h"

namespace orderfs::lab {
namespace {

constexpr Duration kPollPeriod = std::chrono::milliseconds(10);
constexpr rlim_t kMostDescriptors = 16384;

volatile std::sig_atomic_t interrupt_pending = 0;

std::vector<char*> as_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> child_environment(const Launch& launch) {
  std::vector<std::string> entries = launch.environment;
  entries.emplace_back("LC_ALL=C");
  std::string preload = launch.preload;
  if (const VirtualClock* clock = VirtualClock::current(); clock && launch.part != Part::daemon) {
    entries.push_back(ORDERFS_CLOCK_VARIABLE "=" + clock->host.id());
    preload.insert(0, clock->library.native() + (preload.empty() ? "" : ":"));
  }
  if (!preload.empty()) entries.push_back("LD_PRELOAD=" + preload);
  const std::size_t given = entries.size();
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    const auto same = [&](const std::string& other) { return other.starts_with(name); };
    if (entry.starts_with("PG") || std::any_of(entries.begin(), entries.begin() + given, same)) {
      continue;
    }
    entries.emplace_back(entry);
  }
  return entries;
}

// Between fork and exec. Returns only on failure, with errno set.
void become(const Launch& launch, pid_t runner, std::array<int, 3> standard, char** argv,
            char** envp) {
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  for (int number = 1; number < SIGRTMIN; ++number) std::signal(number, SIG_DFL);
  ::setsid();
  if (::dup2(standard[0], 0) < 0 || ::dup2(standard[1], 1) < 0 || ::dup2(standard[2], 2) < 0)
    return;
  // A load needs a descriptor for each client.
  if (rlimit files{}; launch.part == Part::client && ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, kMostDescriptors));
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  if (launch.enter && !launch.enter()) return;
  if (launch.account && (::setgroups(0, nullptr) != 0 || ::setgid(launch.account->gid) != 0 ||
                         ::setuid(launch.account->uid) != 0 || ::chdir("/") != 0)) {
    return;
  }
  if (!launch.directory.empty() && ::chdir(launch.directory.c_str()) != 0) return;
  // PostgreSQL's programs re-enter their directory by name, and complain in their output if they
  // cannot, as after `sudo -u USER` in root's home.
  char here[PATH_MAX];
  if ((::getcwd(here, sizeof here) == nullptr || ::chdir(here) != 0) && ::chdir("/") != 0) return;
  // This comes after setuid, which would clear the request.
  if (::prctl(PR_SET_PDEATHSIG, launch.stop_signal) != 0 || ::getppid() != runner) return;
  ::execvpe(argv[0], argv, envp);
}

void throw_if_interrupted() {
  if (interrupt_pending != 0) throw Interrupted();
}

// Short waits are many, and add up to much of a short run. So the naps start short.
bool poll_by_host(const std::function<bool()>& done, Duration limit) {
  const auto start = std::chrono::steady_clock::now();
  while (!done()) {
    const Duration waited = std::chrono::steady_clock::now() - start;
    if (waited > limit) return false;
    std::this_thread::sleep_for(std::clamp(waited / 8, kPollPeriod / 20, kPollPeriod));
  }
  return true;
}

}  // namespace

void catch_interrupts() {
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(number, [](int) { interrupt_pending = 1; });
    if (number == SIGHUP && before == SIG_IGN) std::signal(number, SIG_IGN);  // under nohup
  }
}

bool wait_for_host(const std::function<bool()>& done, Duration limit) {
  return poll_by_host(
      [&] {
        throw_if_interrupted();
        return done();
      },
      limit);
}

bool wait_until(const std::function<bool()>& done, Duration limit) {
  VirtualClock* clock = VirtualClock::current();
  if (clock == nullptr) return wait_for_host(done, limit);
  const Duration deadline = steady_now() + limit;
  const Duration period = from_seconds(to_seconds(kPollPeriod) * std::max(1.0, clock->slowdown));
  for (;; clock->host.sleep(period, throw_if_interrupted)) {
    throw_if_interrupted();
    if (done()) return true;
    if (steady_now() > deadline) return false;
  }
}

bool wait_uninterrupted(const std::function<bool()>& done, Duration limit) {
  VirtualClock* clock = VirtualClock::current();
  // The run is lost by now, and its programs stop more surely by themselves.
  if (clock != nullptr && std::uncaught_exceptions() > 0) clock->host.release();
  try {
    const Duration deadline = steady_now() + limit;
    for (; clock != nullptr && clock->host.running(); clock->host.sleep(kPollPeriod)) {
      if (done()) return true;
      if (steady_now() > deadline) return false;
    }
  } catch (const Error&) {  // the next wait_until() throws it again
  }
  return poll_by_host(done, limit);
}

std::optional<Account> server_account() {
  if (::geteuid() != 0) return std::nullopt;
  const passwd* entry = ::getpwnam("nobody");
  if (entry == nullptr) throw Error("there is no user 'nobody' to run the server as; add one");
  return Account{entry->pw_name, entry->pw_uid, entry->pw_gid};
}

Process::Process(const Launch& launch)
    : name_(std::filesystem::path(launch.argv.front()).filename()),
      stop_signal_(launch.stop_signal),
      output_(launch.log, launch.secrets) {
  if (launch.log.empty()) messages_.emplace("", launch.secrets);
  const auto refuse = [&](int error) {
    return Error("cannot run {}{}: {}", launch.argv.front(),
                 launch.account ? " as " + launch.account->name : "", errno_text(error));
  };
  const Fd input(::memfd_create("input", MFD_CLOEXEC));
  int ends[2];
  if (!input || write_all(input.get(), launch.input) != 0 ||
      ::lseek(input.get(), 0, SEEK_SET) != 0 || ::pipe2(ends, O_CLOEXEC) != 0) {
    throw refuse(errno);
  }
  const Fd failures(ends[0]);
  Fd report(ends[1]);
  const std::vector<std::string> environment = child_environment(launch);
  std::vector<char*> argv = as_pointers(launch.argv);
  std::vector<char*> envp = as_pointers(environment);

  const pid_t runner = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw refuse(errno);
  if (pid_ == 0) {
    const int messages = (messages_ ? *messages_ : output_).descriptor();
    become(launch, runner, {input.get(), output_.descriptor(), messages}, argv.data(), envp.data());
    const int error = errno;
    write_all(report.get(), {reinterpret_cast<const char*>(&error), sizeof error});
    ::_exit(127);
  }
  report.reset();
  int error = 0;
  if (::read(failures.get(), &error, sizeof error) > 0) {
    ::waitpid(pid_, nullptr, 0);
    throw refuse(error);
  }
  if (VirtualClock* clock = VirtualClock::current()) {
    if (launch.part == Part::daemon) {
      clock->host.admit_daemon(pid_);
    } else {
      clock->host.admit(pid_, name_, launch.part == Part::server);
    }
  }
}

Process::~Process() {
  stop();
  try {
    output_.keep(true);
  } catch (const Error&) {  // no figure comes from the lines that nobody waited for
  }
}

bool Process::reap() {
  int status = 0;
  if (status_ || ::waitpid(pid_, &status, WNOHANG | WUNTRACED) == 0) return status_.has_value();
  if (WIFSTOPPED(status)) {
    suspended_ = true;
    return false;
  }
  if (WIFSIGNALED(status)) fatal_signal_ = ::strsignal(WTERMSIG(status));
  status_ = suspended_          ? 128 + SIGSTOP
            : WIFEXITED(status) ? WEXITSTATUS(status)
                                : 128 + WTERMSIG(status);
  return true;
}

bool Process::running() {
  if (!reap() && suspended_) stop();
  output_.keep(status_.has_value());
  return !status_;
}

void Process::signal(int number) {
  if (reap()) return;
  ::kill(pid_, number);
  if (VirtualClock* clock = VirtualClock::current()) clock->host.signalled(pid_, number);
}

void Process::stop() {
  for (const int number : {stop_signal_, SIGKILL}) {
    signal(number);
    signal(SIGCONT);
    wait_uninterrupted([this] { return reap(); }, kQuickAnswer);
  }
}

int Process::wait(Duration limit) {
  if (!wait_until([this] { return !running(); }, limit)) throw TimedOut(name_, limit);
  return status_.value_or(0);
}

std::string Process::complaint() const {
  if (suspended_) return "it was suspended by a signal";
  if (killed()) return fmt::format("a signal ended it ({})", fatal_signal_);
  return cause_in(output_.without_secrets(trim(messages()).empty() ? output() : messages()));
}

std::string capture(const Launch& launch, Duration limit) {
  Process process(launch);
  if (process.wait(limit) != 0) {
    throw Error("{} failed: {}", std::filesystem::path(launch.argv.front()).filename().string(),
                process.complaint());
  }
  return std::string(trim(process.output()));
}

}  // namespace orderfs::lab
