// A virtual clock with some of the programs in probe/ on it.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "base/fd.h"
#include "clock/host.h"
#include "tests/support/programs.h"

namespace orderfs::test {

class ClockStage {
 public:
  explicit ClockStage(const ClockHost::Options& options = {}) : clock(options) {}
  ~ClockStage() {
    for (const pid_t child : children_) ::kill(-child, SIGKILL);
    while (!children_.empty()) {
      ::waitpid(children_.back(), nullptr, 0);
      children_.pop_back();
    }
  }

  // Each program gets a process group of its own, which ends with the stage.
  pid_t start(std::vector<std::string> words, bool charged = false,
              const std::string& program = "clock-probe") {
    words.insert(words.begin(), build_dir() / program);
    std::string preload = "LD_PRELOAD=" + (build_dir() / "liborderfs-clock.so").string();
    if (with_shim) preload += ":" + (build_dir() / "liborderfs-shim.so").string();
    std::string id = ORDERFS_CLOCK_VARIABLE "=" + clock.id();
    std::string path = "PATH=/usr/bin:/bin";
    char* environment[] = {preload.data(), id.data(), path.data(), nullptr};
    const pid_t child = spawn(words, environment, output_.get());
    clock.admit(child, words[0], charged);
    return child;
  }

  // Returns when `mountpoint` is mounted. `arguments` follow those of `orderfs mount`.
  pid_t start_daemon(const std::filesystem::path& backing, const std::filesystem::path& mountpoint,
                     std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {orderfs_path(), "mount", "-f", backing, mountpoint,
                                         "--virtual-clock", clock.id()});
    const Fd said(::memfd_create("daemon", MFD_CLOEXEC));
    const pid_t daemon = spawn(std::move(arguments), environ, said.get());
    clock.admit_daemon(daemon);
    while (::lseek(said.get(), 0, SEEK_END) == 0) {
      if (baton_process_ended(daemon, CLOCK_SECOND / 100)) throw Error("cannot mount");
    }
    return daemon;
  }

  // Runs the clock until that program has ended. Returns what all have printed.
  std::string finish(pid_t child) {
    for (int seconds = 0; !baton_process_ended(child, 0); ++seconds) {
      if (seconds == 10'000) throw Error("the program never ended");
      clock.sleep(std::chrono::seconds(1));
    }
    return output();
  }

  std::string output() const {
    std::ostringstream text;
    text << std::ifstream("/proc/self/fd/" + std::to_string(output_.get())).rdbuf();
    return text.str();
  }

  ClockHost clock;
  bool with_shim = false;

 private:
  pid_t spawn(std::vector<std::string> words, char** environment, int output) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    const pid_t child = ::fork();
    if (child == 0) {
      ::dup2(output, 1);
      ::setsid();
      ::execve(pointers[0], pointers.data(), environment);
      ::_exit(127);
    }
    children_.push_back(child);
    return child;
  }

  Fd output_{::memfd_create("output", MFD_CLOEXEC)};
  std::vector<pid_t> children_;
};

inline std::string play(const std::string& scene, const std::string& word = "") {
  ClockStage stage;
  return stage.finish(stage.start({scene, word}));
}

}  // namespace orderfs::test
