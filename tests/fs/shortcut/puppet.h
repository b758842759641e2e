// Another process that makes the calls that it is told to (puppet.c). Failures throw Error.
#pragma once

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>

#include "control/client.h"
#include "tests/fs/files.h"
#include "tests/support/trace_file.h"

namespace orderfs::test {

class Puppet {
 public:
  enum Kind { plain, preloaded };
  using Results = std::vector<long>;

  // `wrapper` is a command that runs it, such as prlimit.
  Puppet(const std::filesystem::path& directory, Kind kind, std::vector<std::string> wrapper = {}) {
    // Another user may not be able to read the build's folder.
    for (const char* name : {"puppet", "liborderfs-shim.so"}) {
      std::filesystem::copy_file(build_dir() / name, programs_ / name);
    }
    const std::string shim = kind == preloaded ? programs_ / "liborderfs-shim.so" : "";
    wrapper.insert(wrapper.end(),
                   {"env", "-C", directory, "LD_PRELOAD=" + shim, programs_ / "puppet"});
    start(wrapper);
  }
  Puppet(const Puppet&) = delete;
  Puppet& operator=(const Puppet&) = delete;
  ~Puppet() { kill(); }

  void tell(const std::string& line) const {
    must(::send(socket_.get(), (line + "\n").data(), line.size() + 1, MSG_NOSIGNAL));
  }
  Results hear() {
    while (heard_.find('\n') == std::string::npos) {
      pollfd ready{socket_.get(), POLLIN, 0};
      std::array<char, 4096> bytes;
      const ssize_t got =
          ::poll(&ready, 1, 60'000) == 1 ? ::read(ready.fd, bytes.data(), bytes.size()) : 0;
      if (got <= 0) throw Error("the puppet does not answer");
      heard_.append(bytes.data(), got);
    }
    std::istringstream line(heard_.substr(0, heard_.find('\n')));
    heard_.erase(0, heard_.find('\n') + 1);
    return {std::istream_iterator<long>(line), {}};
  }
  Results ask(const std::string& line) {
    tell(line);
    return hear();
  }
  // The result of the last call.
  template <typename... Arguments>
  long operator()(fmt::format_string<Arguments...> line, Arguments&&... arguments) {
    return ask(fmt::format(line, std::forward<Arguments>(arguments)...)).back();
  }

  // Opens a file and rewrites its first block until the shim would have a lease.
  long open_and_warm(const std::string& name, int flags = O_RDWR) {
    const long fd = (*this)("open {} {}", name, flags);
    if ((*this)("count {} 0 {}", fd, kWarmingWrites) != kWarmingWrites)
      throw Error("cannot write {}", name);
    return fd;
  }
  // Ends a `count` that has no end of its own. Returns its result.
  long end_count() {
    tell("pid");
    const long count = hear().back();
    hear();
    return count;
  }

  void stop() const {
    must(::kill(pid_, SIGSTOP));
    must(::waitpid(pid_, nullptr, WUNTRACED));
  }
  void resume() const { must(::kill(pid_, SIGCONT)); }
  void kill() {
    if (pid_ == 0) return;
    socket_.reset();
    ::kill(pid_, SIGKILL);
    ::waitpid(std::exchange(pid_, 0), nullptr, 0);
  }
  pid_t pid() const { return pid_; }

  // Its descriptors of files in the backing directory.
  std::vector<int> backing_descriptors() const {
    std::vector<int> found;
    for (const auto& entry :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", pid_))) {
      if (std::filesystem::read_symlink(entry).native().find("/backing/") != std::string::npos) {
        found.push_back(std::stoi(entry.path().filename()));
      }
    }
    return found;
  }

  static constexpr long kWarmingWrites = 10;

 private:
  void start(std::vector<std::string>& words) {
    int ends[2];
    must(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
    socket_.reset(ends[0]);
    const Fd far_end(ends[1]);
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    for (const int fd : {0, 1}) ::posix_spawn_file_actions_adddup2(&actions, far_end.get(), fd);
    ::posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    std::vector<char*> argv;
    argv.reserve(words.size() + 1);
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    const int error = ::posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw Error("cannot start the puppet: {}", errno_text(error));
  }

  TempDir programs_;
  Fd socket_;
  pid_t pid_ = 0;
  std::string heard_;
};

// A mount under passthrough whose files f and g are 16 blocks of dots.
struct DottedMount : Mount {
  explicit DottedMount(const std::vector<std::string>& arguments = under("passthrough")) {
    for (const char* name : {"f", "g"}) write_file(backing() / name, dots());
    mount(arguments);
  }
  static std::string dots(Bytes length = 16 * kPageSize) { return std::string(length, '.'); }
  // The command `status` would read the whole trace, too.
  long short_cuts() const {
    return control::Client(path()).command(ORDERFS_COMMAND_STATUS).at("short_cut_calls");
  }
};

// The least and the greatest number in a block that `count` writes.
inline std::pair<long, long> numbers_in(const void* block) {
  std::array<long, kPageSize / sizeof(long)> words;
  std::memcpy(words.data(), block, kPageSize);
  const auto [least, greatest] = std::ranges::minmax(words);
  return {least, greatest};
}

inline long number_in(const std::filesystem::path& file, Bytes block = 0) {
  return numbers_in(get(open_file(file, O_RDONLY), block * kPageSize, kPageSize).data()).first;
}

// A preloaded process that counts in block 0 of f for as long as it is let.
class Counter {
 public:
  explicit Counter(const Mount& mount, const std::string& name = "f")
      : puppet(mount.path(), Puppet::preloaded) {
    write_file(dir_ / "progress", std::string(sizeof(long), '\0'));
    progress_ = open_file(dir_ / "progress");
    const long fd = puppet("open {} {}", name, O_RDWR);
    puppet.tell(fmt::format("count {} 0 0 {}", fd,
                            puppet("open {} {}", (dir_ / "progress").native(), O_RDWR)));
    await(100);
  }

  // The last number whose write has returned. A read of it may be torn, so it takes two that agree.
  long done() const {
    for (;;) {
      const std::string bytes = get(progress_, 0, sizeof(long));
      long number = 0;
      std::memcpy(&number, bytes.data(), sizeof number);
      if (get(progress_, 1, sizeof(long) - 1) == bytes.substr(1)) return number;
    }
  }
  void await(long more) const {
    const long wanted = done() + more;
    if (!eventually([&] { return done() >= wanted; })) throw Error("the counter is stuck");
  }

  Puppet puppet;

 private:
  TempDir dir_;
  Fd progress_;
};

// Of a trace that has to be whole. A call that was withdrawn and repeated counts once.
inline long successful_writes(const Mount& mount, pid_t of = 0) {
  const LoadedTrace loaded(mount.trace());
  REQUIRE(loaded.complete);
  if (of == 0) CHECK(loaded.lost == 0);
  std::map<ProcessId, Bytes> pids;
  long count = 0;
  for (const trace::Event& event : loaded.events) {
    if (event.op == trace::Op::process) pids[event.process] = event.offset;
    const bool succeeded = event.outcome.error == 0 && (event.flags & trace::kUnfinished) == 0;
    count += event.op == trace::Op::write && succeeded &&
             (of == 0 || pids[event.process] == static_cast<Bytes>(of));
  }
  return count;
}

}  // namespace orderfs::test
