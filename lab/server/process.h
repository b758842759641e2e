// Child processes that cannot outlive the runner, and the runner's own interruption.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/fd.h"
#include "base/units.h"

namespace orderfs::lab {

class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted; the same command resumes the experiment") {}
};

// From now on SIGINT, SIGTERM and SIGHUP make the next wait throw Interrupted.
void catch_interrupts();

inline constexpr Duration kNoLimit = std::chrono::hours(24 * 365);

// Polls until `done`. Returns false if `limit` passes first. Throws Interrupted.
bool wait_until(const std::function<bool()>& done, Duration limit = kNoLimit);

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
};

// PostgreSQL refuses to run as root, so under root it runs as `nobody`. Otherwise nothing.
std::optional<Account> server_account();

struct Launch {
  std::vector<std::string> argv;
  // NAME=VALUE, on top of the runner's own less those that would steer PostgreSQL's programs.
  std::vector<std::string> environment;
  std::optional<Account> account;
  std::string input;
  std::filesystem::path log;  // takes both outputs; without it, output() has them
  int stop_signal = SIGKILL;  // sent by the destructor, or by the kernel if the runner dies
};

// Runs in a session of its own, so that the terminal's Ctrl-C reaches only the runner.
class Process {
 public:
  // Throws Error.
  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { stop(); }

  bool running();
  void signal(int number);
  // Sends the stop signal, and SIGKILL if that is not enough.
  void stop();
  // The exit status, or 128 + N after signal N. Throws Error at the limit, and Interrupted.
  int wait(Duration limit = kNoLimit);
  // The last megabyte of what it printed.
  std::string output() const;

 private:
  std::string name_;
  int stop_signal_;
  Fd output_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

// The output of a program that must succeed, trimmed. Throws Error with the end of its output.
std::string capture(const Launch& launch, Duration limit = kNoLimit);

// The last lines of a program's output, as one line.
std::string last_lines(std::string_view output, int count = 3);

}  // namespace orderfs::lab
