// Plain file operations for tests. They throw Error where the test only needs them to work.
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <future>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "base/fd.h"
#include "tests/support/mount.h"

namespace orderfs::test {

inline const std::vector<std::string> kHoldingPolicies{"fifo",     "noop", "elevator",
                                                       "deadline", "cfq",  "shuffle"};
inline const std::vector<std::string> kPolicies{"passthrough", "fifo", "noop",   "elevator",
                                                "deadline",    "cfq",  "shuffle"};

// Arguments of a mount that leaves the host's disk out of its syncs.
inline std::vector<std::string> under(const std::string& policy,
                                      std::vector<std::string> more = {}) {
  more.insert(more.end(), {"--set", "policy=" + policy, "--set", "durability=backing-cache"});
  return more;
}

// Arguments of a mount whose disk finishes no write while a test runs.
inline std::vector<std::string> stalled_disk(const std::string& controller = "none") {
  return under("elevator", {"--profile", "hdd-15k", "--set", "device.slowdown=1000", "--set",
                            "device.write_latency=1s", "--set", "controller.mode=" + controller,
                            "--set", "controller.cache=64MB", "--set", "controller.latency=0"});
}

// The shim's own function, as a preloaded program would get it.
template <typename Function>
Function* shimmed(const char* name) {
  static void* const shim = ::dlopen((build_dir() / "liborderfs-shim.so").c_str(), RTLD_NOW);
  if (shim == nullptr) throw Error("cannot load the shim: {}", ::dlerror());
  return reinterpret_cast<Function*>(::dlsym(shim, name));
}
#define SHIMMED(name) shimmed<decltype(::name)>(#name)

// The errno of a system call's result, or 0.
inline int error_of(long result) { return result < 0 ? errno : 0; }

inline void must(long result) {
  if (result < 0) throw Error("a system call failed: {}", errno_text(errno));
}

inline Fd open_file(const std::filesystem::path& path, int flags = O_RDWR | O_CREAT) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC, 0644));
  if (!fd) throw Error("cannot open {}: {}", path.native(), errno_text(errno));
  return fd;
}

inline void put(const Fd& fd, Bytes offset, std::string_view bytes) {
  if (::pwrite(fd.get(), bytes.data(), bytes.size(), offset) !=
      static_cast<ssize_t>(bytes.size())) {
    throw Error("pwrite failed or fell short: {}", errno_text(errno));
  }
}

inline std::string get(const Fd& fd, Bytes offset, Bytes length) {
  std::string bytes(length, '\0');
  const ssize_t got = ::pread(fd.get(), bytes.data(), length, offset);
  must(got);
  bytes.resize(got);
  return bytes;
}

// From the daemon, not from the kernel's cache of attributes.
inline struct statx fresh_stat(int directory, const std::filesystem::path& path = {}) {
  struct statx status {};
  must(::statx(directory, path.c_str(), AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS,
               &status));
  return status;
}
inline struct statx fresh_stat(const std::filesystem::path& path) {
  return fresh_stat(AT_FDCWD, path);
}

// From the daemon, not from the kernel's cache of pages.
inline std::string fresh_content(const std::filesystem::path& path) {
  const Fd fd = open_file(path, O_RDONLY | O_DIRECT);
  return get(fd, 0, fresh_stat(fd.get()).stx_size + 1);
}

// Bytes that differ from page to page and from seed to seed, with no zero among them.
inline std::string pattern(Bytes length, unsigned seed = 0) {
  std::string bytes(length, '\0');
  for (Bytes i = 0; i < length; ++i)
    bytes[i] = static_cast<char>(1 + (i + i / 251 + 37 * seed) % 255);
  return bytes;
}

// Whether `condition` comes to hold. The limit only ends a test that has already failed.
template <typename Condition>
bool eventually(Condition condition) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

inline bool linux_is_at_least(int major, int minor) {
  utsname system{};
  must(::uname(&system));
  return ::strverscmp(system.release, fmt::format("{}.{}", major, minor).c_str()) >= 0;
}

// A filesystem of 1 MB. It needs root.
class SmallDisk {
 public:
  explicit SmallDisk(std::filesystem::path path) : path_(std::move(path)) {
    must(::mount("small", path_.c_str(), "tmpfs", 0, "size=1m"));
  }
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk() { ::umount2(path_.c_str(), MNT_DETACH); }

 private:
  std::filesystem::path path_;
};

// Mounts with the daemon under strace, which records its `calls` and may `inject` into them.
class DaemonCalls {
 public:
  DaemonCalls(Mount& mount, const std::vector<std::string>& arguments, const std::string& calls,
              const std::string& inject = "") {
    std::vector<std::string> strace{"env",
                                    "LSAN_OPTIONS=detect_leaks=0",
                                    "strace",
                                    "-D",
                                    "-f",
                                    "-qq",
                                    "-y",
                                    "-s0",
                                    "-z",
                                    "-o",
                                    logs_ / "log",
                                    "-e",
                                    "trace=" + calls};
    if (!inject.empty()) strace.insert(strace.end(), {"-e", "inject=" + inject});
    mount.mount(arguments, strace);
  }

  // One for each call on the backing directory, or on a file in it, that has succeeded.
  std::vector<std::string> lines() const {
    std::vector<std::string> found;
    std::istringstream log(read_file(logs_ / "log"));
    for (std::string line; std::getline(log, line);) {
      if (line.find("/backing") != std::string::npos) found.push_back(line);
    }
    return found;
  }

 private:
  TempDir logs_;
};

// The command as the unprivileged user `nobody`. Such tests need root.
inline std::vector<std::string> as_nobody(std::vector<std::string> command,
                                          const std::string& groups = "--clear-groups") {
  command.insert(command.begin(), {"setpriv", "--reuid=65534", "--regid=65534", groups});
  return command;
}

}  // namespace orderfs::test
