// The record of one run: runs/ID/run.json in a results folder (results.h).
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace orderfs::stats {

using TextMap = std::map<std::string, std::string>;

// Transactions by the time at which they ended. Bin i starts at start_s + i * width_s.
struct TransactionBins {
  double start_s = 0;
  double width_s = 0;
  std::vector<double> tps;
  std::vector<double> mean_latency_ms;  // 0 in an empty bin
  std::vector<double> max_latency_ms;
};

// A checkpoint that began in the measured window and ended, as the server logged it.
struct LoggedCheckpoint {
  double begin_s = 0;
  std::string cause;  // "time", "wal", ...
  std::uint64_t buffers = 0;
  std::uint64_t files_synced = 0;
  double write_s = 0;
  double sync_s = 0;
};

// The name of a figure for one group of clients: "group_GROUP_NAME".
inline std::string group_column(const std::string& group, const std::string& name) {
  return "group_" + group + "_" + name;
}

// A reason to doubt a run's figures.
struct RunFlag {
  enum Kind : std::uint8_t {
    other,  // from a newer orderfs
    cpu_bound,
    over_shrunk,
    late_replies,
    lost_events,
    no_shim,
    failed_transactions,
    clock_error,
    missed_rate,
    evicted
  };
  Kind kind = other;
  std::string text;  // one sentence, with the figure
};
std::string word_for(RunFlag::Kind kind);

// The value that one repeat takes for such a key.
struct Guess {
  std::string value;
  double place = 0;  // from 0 to 1 along a range, or the word's index

  bool operator==(const Guess& other) const { return value == other.value; }
};
using Guesses = std::map<std::string, Guess>;

// In a run's environment, the settings that ALTER DATABASE or ALTER ROLE gave its load.
inline constexpr const char* kOverriddenFact = "overridden";

struct RunResult {
  std::string id;  // its folder's name under runs/
  std::string arm;
  int point = 0;   // an index into Results::points
  int repeat = 0;  // from 1
  std::uint64_t seed = 0;
  Guesses assumed;
  std::string failure;  // if not empty the run failed, and has no figures
  double shrink_size = 1;
  double shrink_time = 1;
  bool virtual_clock = false;
  double statement_s = 0;  // if it is stated, what each statement was charged, whatever it computed

  double begin_s = 0;  // the measured window
  double end_s = 0;
  // By their names in metrics.h, and a workload's own. All are finite, and one that does not apply
  // is absent.
  std::map<std::string, double> figures;
  std::vector<std::string> groups;  // of pgbench's clients
  TransactionBins bins;             // the window, in bins of measure.bin (1 s), shrunk
  TransactionBins ten_second;       // the window, in bins of 10 s, shrunk
  std::vector<LoggedCheckpoint> checkpoints;

  std::vector<RunFlag> flags;
  // The figures of each command or action that never touched the mount, with its name.
  TextMap off_mount;

  TextMap environment;  // versions, host, start time
  TextMap server;       // settings as the server reported them, with units
  TextMap server_rest;  // its other settings, which another arm may have set
  TextMap machine;      // settings as the mount reported them

  std::filesystem::path folder;  // set by the reader; it holds `trace`

  std::optional<double> find(const std::string& name) const;
  double figure(const std::string& name) const { return find(name).value_or(0); }
  const char* clock() const { return virtual_clock ? "virtual" : "wall"; }
  bool ok() const { return failure.empty(); }
  bool shrunken() const { return shrink_size != 1 || shrink_time != 1; }
  double slowdown() const { return shrink_size / shrink_time; }  // of the devices
  std::filesystem::path trace() const { return folder / "trace"; }
};

// Whether a folder under runs/ has its record. A crash of the host can leave a blank one.
bool is_finished_run(const std::filesystem::path& folder);
// Whether a file is missing or empty, or begins with zeros in place of its text.
bool is_blank(const std::filesystem::path& path);

// One of the folders under runs/. Throws Error.
RunResult read_run(const std::filesystem::path& folder);
std::string run_json(const RunResult& run);

}  // namespace orderfs::stats
