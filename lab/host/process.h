// Child processes that cannot outlive the runner.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "lab/host/child_output.h"
#include "lab/host/clock.h"

namespace orderfs::lab {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
};

// PostgreSQL refuses to run as root, so under root it runs as `nobody`. Others run it themselves.
std::optional<Account> server_account();

// What a program is to a virtual clock. Only a server's computing takes time on it.
enum class Part : std::uint8_t { client, server, daemon };

struct Launch {
  std::vector<std::string> argv;
  // NAME=VALUE. The runner's own variables are passed on too, except those that start with PG.
  std::vector<std::string> environment;
  std::optional<Account> account;
  std::string input;
  std::filesystem::path log;  // takes both outputs
  int stop_signal = SIGKILL;  // sent by the destructor, or by the kernel if the runner dies
  Part part = Part::client;
  std::string preload;
  std::filesystem::path directory;   // where it starts; by default, where the runner is
  std::function<bool()> enter;       // between fork and exec (isolation.h)
  std::vector<std::string> secrets;  // kept out of the log and of its complaint
  Clock* clock = &wall_clock();      // that it lives by

  std::string name() const { return std::filesystem::path(argv.front()).filename(); }
};

// Runs in a session of its own, so that the terminal's Ctrl-C reaches only the runner.
class Process {
 public:
  // Throws Error.
  explicit Process(Launch launch);
  ~Process();

  pid_t pid() const { return pid_; }
  // A process that somebody has suspended is ended here: the pause would spoil a measurement.
  // Throws Error if its log cannot be written.
  bool running();
  // Whether a signal ended it, so that it had no chance to clean up.
  bool killed() const { return !fatal_signal_.empty(); }
  void signal(int number);
  // Sends the stop signal, and SIGKILL if that is not enough.
  void stop();
  // The exit status, or 128 + N after signal N. Throws TimedOut, and Interrupted.
  int wait(Duration limit);
  // Its standard output; or with a log, the last megabyte of both outputs.
  std::string output() const { return output_.text(); }
  // Its standard error, unless that went to a log.
  std::string messages() const { return messages_ ? messages_->text() : ""; }
  // Why it ended: the signal, or else the cause that it printed.
  std::string complaint() const;

 private:
  // Collects its status, if it has ended.
  bool reap();

  Clock& clock_;
  std::string name_;
  int stop_signal_;
  ChildOutput output_;
  std::optional<ChildOutput> messages_;  // its standard error, if it has no log
  pid_t pid_ = 0;
  std::optional<int> status_;
  std::string fatal_signal_;  // in words
  bool suspended_ = false;
};

// The standard output of a program that must succeed, trimmed. Throws Error with its complaint.
std::string capture(const Launch& launch, Duration limit);

}  // namespace orderfs::lab
