// Runs programs, always with a time limit.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace orderfs::test {

struct Finished {
  int status = 0;  // 124 if time ran out; 128 + N after signal N
  std::string out;
  std::string err;
};

std::filesystem::path source_dir();
std::filesystem::path build_dir();
std::string orderfs_path();

Finished run(const std::vector<std::string>& command, int seconds = 60);
Finished run_orderfs(std::vector<std::string> arguments, int seconds = 60);

// The standard output of a run that had to succeed; throws with its error output otherwise.
std::string output_of(const Finished& finished);

}  // namespace orderfs::test
