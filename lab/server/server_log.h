// Follows a server's log, whose lines start with the Unix time and the pid (runner_settings()).
#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "stats/results/results.h"

namespace orderfs::lab {

class ServerLog {
 public:
  struct Checkpoint : stats::LoggedCheckpoint {  // begin_s is Unix time here
    bool complete = false;
  };

  explicit ServerLog(std::filesystem::path path) : path_(std::move(path)) {}

  // Reads the whole lines that have been added. Throws Error if the archiver fails.
  void catch_up();

  bool ready() const { return ready_; }
  const std::vector<Checkpoint>& checkpoints() const { return checkpoints_; }

 private:
  void read_line(const std::string& line);

  std::filesystem::path path_;
  std::ifstream file_;
  std::string partial_line_;
  bool ready_ = false;
  std::vector<Checkpoint> checkpoints_;
};

}  // namespace orderfs::lab
