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
// In this room these hold:
//
// 1. The runs' records are the evidence. All else in a folder follows from them and from the keys.
// 2. Times are seconds on the run's trace's clock. A run's figures are as measured on the shrunken
//    machine, and so are the stored verdicts. In memory a verdict is at full size.
// 3. Both JSON files carry a version. What an older one lacks is made up for as it is read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stats/results/run.h"

namespace orderfs::stats {

// A key whose value nobody has stated.
struct Assumption {
  std::string key;
  std::vector<std::string> values;  // as written: the two ends of a range, or words
  bool range = false;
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

// One figure of one arm, at full size.
struct ArmFigure {
  int point = 0;
  std::string arm;
  std::string metric;
  int runs = 0;
  double mean = 0;  // geometric, if the metric goes by ratio
  double low = 0;   // its 95% interval, which needs two runs
  double high = 0;
};

enum class Outcome : std::uint8_t { undecided, holds, fails };
std::string word_for(Outcome outcome);
template <typename Json>
void to_json(Json& json, const Outcome& outcome) {
  json = word_for(outcome);
}

// One condition of `require`, for one arm. Its figures are in the condition's own unit.
struct Check {
  std::string condition;
  int point = 0;
  std::string arm;
  Outcome outcome = Outcome::undecided;
  int runs = 0;  // that the figures rest on: a mean needs one, and an interval two
  double value = 0;
  double low = 0;
  double high = 0;
  std::string reason;      // a clause, if something other than its interval leaves it undecided
  int repeats_needed = 0;  // to decide it otherwise; 0 if no sane number would
};

// What to make small or large: a column, or a key that is swept or searched.
struct Goal {
  std::string name;
  bool maximise = false;
};

// The arms of results that confirm what a search found.
inline constexpr const char* kStartArm = "start";
inline constexpr const char* kBestArm = "best";

// A search's own runs are the results in the folder search/.
struct SearchRecord {
  int runs = 0;  // 0 until it has ended
  int points = 0;
  TextMap candidate;              // the keys of the arm `best`
  std::vector<std::string> idle;  // those of them that were not seen to matter
};

// A figure of the real system, under the first arm.
struct Observed {
  std::string column;
  double low = 0;
  double high = 0;
  double tolerance = 0;          // a share: the allowance for the model, and the noise of a run
  std::vector<double> modelled;  // on the machines that are used, or else on the nearest one
  std::vector<double> reach;     // the least and the most of any run
  bool matches = false;
};

// The runs that looked for machines are the results in the folder match/.
struct MatchRecord {
  double allowance = 0;
  int runs = 0;                   // 0 until they have ended
  std::vector<Guesses> machines;  // all that match; each repeat takes the next
};

// What it takes to run the experiment again.
struct Recipe {
  std::string experiment;         // as the command line named it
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
  // Keys that a reader needs and `definition` does not spell out, such as those of server.include.
  TextMap implied;
  Recipe recipe;
  std::vector<std::string> metrics{"tps"};  // columns of runs.csv; the first gives the verdict
  std::vector<MetricComparison> verdicts;   // by point, arm and metric
  std::vector<ArmFigure> figures;           // by point, arm and column
  std::vector<std::string> require;
  std::vector<Check> checks;  // by point, arm and condition
  Goal goal;
  std::vector<std::string> searched;  // keys
  SearchRecord search;
  std::vector<Observed> observed;
  MatchRecord match;
  bool trials = false;  // these are a search's own runs
  TextMap best;         // the values that serve the goal, if any meet the requirements
  std::vector<std::string> warnings;  // about the comparison; each run has its own flags

  std::vector<RunResult> runs;  // by point, repeat and arm
  std::string summary;          // summary.txt

  // "KEY=VALUE, KEY=VALUE", or "" without a sweep.
  std::string point_label(int point) const;
  // Null if no pair has the metric.
  const MetricComparison* verdict(int point, const std::string& arm,
                                  const std::string& metric) const;
  // Whether something was observed that no machine is known to show. Then there are no runs.
  bool unmatched() const { return !observed.empty() && !trials && match.machines.empty(); }
  // An arm's key as the user wrote it; or else as its server or mount had it, at full size.
  std::optional<std::string> setting(const std::string& arm, const std::string& key) const;
  // Of orderfs and of the servers that the runs used, each once.
  std::vector<std::string> versions() const;
};

bool is_results_folder(const std::filesystem::path& folder);

// These throw Error for a foreign, damaged or newer folder.
Results read_results(const std::filesystem::path& folder);
// Only results.json, as it is stored.
Results read_manifest(const std::filesystem::path& folder);

// The content of results.json.
std::string manifest_json(Results results);
nlohmann::json checks_json(const std::vector<Check>& checks);

}  // namespace orderfs::stats
