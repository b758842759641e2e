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

struct LatencyFigures {
  double mean_ms = 0;
  double p50_ms = 0;
  double p90_ms = 0;
  double p99_ms = 0;
  double max_ms = 0;
};

// Transactions by the time at which they ended. Bin i starts at start_s + i * width_s.
struct TransactionBins {
  double start_s = 0;
  double width_s = 0;
  std::vector<double> tps;
  std::vector<double> mean_latency_ms;  // 0 in an empty bin
  std::vector<double> max_latency_ms;
};

struct ClientGroupResult {
  std::string name;
  double tps = 0;
  LatencyFigures latency;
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

// From the trace and the host, in the measured window. A figure that does not apply is absent.
struct RunFigures {
  // Any further figures, such as those of a workload's command. Each becomes a column of runs.csv,
  // and a metric. A name that ends in _s, _ms or _us is a time, of which less is better; one that
  // ends in tps or _per_s is a rate, of which more is. The values are finite.
  std::map<std::string, double> named;

  // Of the checkpointer's writes to tables and indexes, those at a higher address than the one
  // before, and those right after it.
  std::optional<double> ascending_share, adjacent_share;
  std::optional<double> relation_write_bytes;  // to tables and indexes
  // Of those bytes.
  std::optional<double> checkpointer_write_share, backend_write_share;
  std::optional<double> device_busy_share, other_devices_busy_share;  // modelled
  std::optional<double> cpu_busy_share, cpu_saturated_share;
  std::optional<double> late_share;  // of the time that calls waited
  std::optional<double> lost_events, shim_missing, failed_transactions;
  std::optional<double> thinking_clients;  // that sleep between transactions
  // The virtual clock's account of itself, over the whole run (clock/host.h).
  std::optional<double> clock_audits, clock_late_waits, clock_outside_calls, clock_unseen_s;

  // Any of the above, by its name in run.json.
  std::optional<double> find(const std::string& name) const;
};
using RunFigure = std::optional<double> RunFigures::*;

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
  double wall_s = 0;  // the whole run, by the host's clock; 0 in results from before it was kept

  double begin_s = 0;  // the measured window
  double end_s = 0;
  double tps = 0;
  LatencyFigures latency;
  std::vector<ClientGroupResult> groups;
  TransactionBins bins;        // the window, in bins of measure.bin (1 s), shrunk
  TransactionBins ten_second;  // the window, in bins of 10 s, shrunk
  std::vector<LoggedCheckpoint> checkpoints;
  double checkpoint_spacing_s = 0;  // from begin to begin; 0 with fewer than two begins

  RunFigures figures;
  std::vector<RunFlag> flags;
  // The figures of each command or action that never touched the mount, with its name.
  TextMap off_mount;

  TextMap environment;  // versions, host, start time
  TextMap server;       // settings as the server reported them, with units
  TextMap server_rest;  // its other settings, which another arm may have set
  TextMap machine;      // settings as the mount reported them

  std::filesystem::path folder;  // set by the reader; it holds `trace`

  const char* clock() const { return virtual_clock ? "virtual" : "wall"; }
  bool ok() const { return failure.empty(); }
  bool shrunken() const { return shrink_size != 1 || shrink_time != 1; }
  double slowdown() const { return shrink_size / shrink_time; }  // of the devices
  // Whether each statement was charged a fixed cost, whatever it computed.
  bool states_cpu_cost() const {
    return environment.contains("cpu") && environment.at("cpu").ends_with("a statement");
  }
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
