// The folder that `orderfs run` fills:
//
//   results.json       the experiment, and the comparison of the runs so far
//   runs.csv           a row a run
//   summary.txt        the comparison as plain text
//   experiment.toml    the experiment's file
//   files/             copies of the files that it names, under their absolute paths
//   runs/ID/run.json   one run. It is written last: a folder without it is an unfinished run
//   runs/ID/           also `trace`, `server.log` and pgbench's output
//
// Times are seconds on the run's trace's clock. Figures are as measured on the shrunken machine.
// Both JSON files carry a version; fields are only ever added.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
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

// A key whose value nobody has stated.
struct Assumption {
  std::string key;
  std::vector<std::string> values;  // as written: the two ends of a range, or words
  bool range = false;
};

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

enum class Verdict : std::uint8_t {
  too_few_pairs,
  no_difference,
  faster,
  slower,
  better,
  worse,
  higher,
  lower,
  withheld
};
std::string word_for(Verdict verdict);
template <typename Json>
void to_json(Json& json, const Verdict& verdict) {
  json = word_for(verdict);
}

// One arm's TPS against the first arm's, paired by repeat.
struct ArmComparison {
  int point = 0;
  std::string arm;
  std::string baseline;
  int pairs = 0;
  double baseline_tps = 0;  // means over the pairs
  double tps = 0;
  double low = 0;  // the 95% interval of tps - baseline_tps; it needs two pairs
  double high = 0;
  Verdict verdict = Verdict::too_few_pairs;
};

// How one figure differs between two sets of runs.
struct Change {
  bool by_ratio = false;  // if so, the means are geometric and the interval is lopsided
  double baseline = 0;    // the two means
  double value = 0;
  double low = 0;  // the 95% interval of value - baseline; it needs two runs of each
  double high = 0;
  Verdict verdict = Verdict::too_few_pairs;
  bool identical = false;  // every repeat gave this change, to the digit that is shown
  std::string reason;      // why the verdict is withheld: a clause, to follow "no verdict, as"

  bool withheld() const { return verdict == Verdict::withheld; }
  bool has_interval() const {
    return verdict != Verdict::too_few_pairs && !withheld() && !identical;
  }
  // Only the means are kept, and nothing shows them to people.
  void withhold(std::string why) {
    *this = {by_ratio, baseline, value, 0, 0, Verdict::withheld, false, std::move(why)};
  }
};

// How far one assumption moves a change, from one of its values to another.
struct Influence {
  std::string key;
  std::string from;
  std::string to;
  double effect = 0;
  bool clear = false;  // chance is an unlikely cause
};

// The change on each of the assumed machines. Its figures are shares of the baseline if `relative`,
// and otherwise differences.
struct Spread {
  int machines = 0;  // 0 without assumptions, or if the change has no interval
  bool relative = false;
  double lowest = 0;
  double highest = 0;
  bool apart_from_noise = false;  // the change's interval leaves out what the assumptions explain
  std::vector<Influence> influences;  // the strongest first
};

// One arm against the first on one metric, over the repeats in which both runs have it.
struct MetricComparison {
  int point = 0;
  std::string arm;
  std::string metric;
  int pairs = 0;
  Change change;
  Spread spread;
};

// What it takes to run the experiment again. The oldest results have none.
struct Recipe {
  std::string experiment;         // as the command line named it; empty if there is no recipe
  std::string source;             // its text
  std::string directory;          // absolute: where its relative names started
  std::vector<std::string> sets;  // KEY=VALUE, in order
  bool arms_chosen = false;       // by --arms
  // The names of the files that other programs read. Those that orderfs reads itself are in
  // Results::definition. files/ has copies of both kinds.
  std::vector<std::string> mentioned;
  std::vector<std::string> versions_before;  // of a rerun: the programs that its original used

  std::filesystem::path copies;  // not stored: a files/ to take the copies from, or empty
};

struct Results {
  std::string name;
  std::string title;
  std::string note;
  std::vector<std::string> arms;  // the first is the baseline
  std::vector<std::string> swept;
  // The values of the swept keys at each point. Without a sweep there is one, empty, point.
  std::vector<std::vector<std::string>> points;
  std::vector<Assumption> assumptions;  // by key
  int repeats = 0;
  TextMap definition;  // every key of the experiment, with its files' content
  // Whatever else shapes a run, such as the server's build and the model, each with a digest of its
  // content. Runs are put together only if this and the definition agree.
  TextMap identity;
  TextMap setup;  // the machine, data and load in words, with the defaults and after shrinking
  Recipe recipe;
  std::vector<std::string> metrics{"tps"};  // columns of runs.csv; the first gives the verdict
  std::vector<MetricComparison> verdicts;   // by point, arm and metric
  std::vector<ArmComparison> comparisons;   // on TPS, whatever the metrics
  std::vector<std::string> warnings;        // about the comparison; each run has its own flags

  std::vector<RunResult> runs;  // by point, repeat and arm
  std::string summary;          // summary.txt

  // "KEY=VALUE, KEY=VALUE", or "" without a sweep.
  std::string point_label(int point) const;
  // Null if no pair has the metric.
  const MetricComparison* verdict(int point, const std::string& arm,
                                  const std::string& metric) const;
  // Of orderfs and of the servers that the runs used, each once.
  std::vector<std::string> versions() const;
};

bool is_results_folder(const std::filesystem::path& folder);

// Whether a folder under runs/ has its record. A crash of the host can leave a blank one.
bool is_finished_run(const std::filesystem::path& folder);
// Whether a file is missing or empty, or begins with zeros in place of its text.
bool is_blank(const std::filesystem::path& path);

// Throws Error for a foreign, damaged or newer folder.
Results read_results(const std::filesystem::path& folder);
// One of the folders under runs/.
RunResult read_run(const std::filesystem::path& folder);

// The content of results.json and of run.json.
std::string manifest_json(const Results& results);
std::string run_json(const RunResult& run);

}  // namespace orderfs::stats
