// `orderfs crash-test` from start to end.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "lab/crash/model.h"
#include "lab/spec/spec.h"

namespace orderfs::lab::crash {

using Json = nlohmann::ordered_json;

struct Options {
  std::vector<std::string> program;
  std::string check;  // a program, a command for the shell, or "postgres"
  std::string from;   // canonical, or empty
  std::string sql;
  std::string pg_bin = "stock";
  ServerSettings settings;
  Filesystem filesystem = Filesystem::any_linux;
  Bytes block = kPageSize;
  Duration time{};                     // of the search
  std::optional<Duration> check_time;  // by default, from how long the first checks take
  Bytes max_size = 0;
  std::optional<long> jobs;
  std::optional<long> states;  // the search stops after about this many
  bool no_isolation = false;
  std::string output = "results/crash-test";
  std::string work_directory = "/var/tmp";

  // Of the program, and of the first checks, however short the search is to be.
  Duration time_to_run() const { return std::max<Duration>(time, std::chrono::seconds(20)); }
};

// Shows progress on standard error, and keeps the findings in options.output. Throws Error.
Json crash_test(const Options& options);
std::string result_in_words(const Json& result);

}  // namespace orderfs::lab::crash
