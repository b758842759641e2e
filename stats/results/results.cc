#include "stats/results/results.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "base/error.h"
#include "base/fd.h"

namespace orderfs::stats {

namespace {

constexpr std::pair<RunFigure, const char*> kRunFigureWords[] = {
    {&RunFigures::ascending_share, "ascending_share"},
    {&RunFigures::adjacent_share, "adjacent_share"},
    {&RunFigures::relation_write_bytes, "relation_write_bytes"},
    {&RunFigures::checkpointer_write_share, "checkpointer_write_share"},
    {&RunFigures::backend_write_share, "backend_write_share"},
    {&RunFigures::device_busy_share, "device_busy_share"},
    {&RunFigures::other_devices_busy_share, "other_devices_busy_share"},
    {&RunFigures::cpu_busy_share, "cpu_busy_share"},
    {&RunFigures::cpu_saturated_share, "cpu_saturated_share"},
    {&RunFigures::late_share, "late_share"},
    {&RunFigures::lost_events, "lost_events"},
    {&RunFigures::shim_missing, "shim_missing"},
    {&RunFigures::failed_transactions, "failed_transactions"},
    {&RunFigures::thinking_clients, "thinking_clients"},
    {&RunFigures::clock_audits, "clock_audits"},
    {&RunFigures::clock_late_waits, "clock_late_waits"},
    {&RunFigures::clock_outside_calls, "clock_outside_calls"},
    {&RunFigures::clock_unseen_s, "clock_unseen_s"},
};

constexpr std::array kRunFlagWords{
    "other",   "cpu-bound",           "over-shrunk", "late-replies", "lost-events",
    "no-shim", "failed-transactions", "clock-error", "missed-rate",  "evicted"};
constexpr std::array kVerdictWords{"one pair is too few to tell",
                                   "no detectable difference",
                                   "faster",
                                   "slower",
                                   "better",
                                   "worse",
                                   "higher",
                                   "lower",
                                   "no verdict"};

// A word that is not among `words` reads as the first.
template <typename Enum>
Enum enumerator_for(std::span<const char* const> words, const std::string& word) {
  return Enum((std::find(words.begin(), words.end(), word) - words.begin()) % words.size());
}

}  // namespace

void to_json(nlohmann::json& json, const RunFigures& figures) {
  json = figures.named;
  for (const auto& [figure, word] : kRunFigureWords) {
    if (const std::optional<double> value = figures.*figure) json[word] = *value;
  }
}

void from_json(const nlohmann::json& json, RunFigures& figures) {
  json.get_to(figures.named);
  for (const auto& [figure, word] : kRunFigureWords) {
    if (const auto entry = figures.named.extract(word)) figures.*figure = entry.mapped();
  }
}

void to_json(nlohmann::json& json, const RunFlag& flag) {
  json = {{"name", word_for(flag.kind)}, {"text", flag.text}};
}

void from_json(const nlohmann::json& json, RunFlag& flag) {
  flag = {enumerator_for<RunFlag::Kind>(kRunFlagWords, json.value("name", "")),
          json.value("text", "")};
}

void from_json(const nlohmann::json& json, Verdict& verdict) {
  verdict = enumerator_for<Verdict>(kVerdictWords, json.get<std::string>());
}

// A missing field keeps its default, so that files from before the field still open.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LatencyFigures, mean_ms, p50_ms, p90_ms, p99_ms,
                                                max_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TransactionBins, start_s, width_s, tps,
                                                mean_latency_ms, max_latency_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ClientGroupResult, name, tps, latency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LoggedCheckpoint, begin_s, cause, buffers,
                                                files_synced, write_s, sync_s)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Assumption, key, values, range)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Guess, value, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunResult, arm, point, repeat, seed, assumed,
                                                failure, shrink_size, shrink_time, virtual_clock,
                                                wall_s, begin_s, end_s, tps, latency, groups, bins,
                                                ten_second, checkpoints, checkpoint_spacing_s,
                                                figures, flags, off_mount, environment, server,
                                                server_rest, machine)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ArmComparison, point, arm, baseline, pairs,
                                                baseline_tps, tps, low, high, verdict)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Change, by_ratio, baseline, value, low, high,
                                                verdict, identical, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Influence, key, from, to, effect, clear)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Spread, machines, relative, lowest, highest,
                                                apart_from_noise, influences)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MetricComparison, point, arm, metric, pairs, change,
                                                spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Recipe, experiment, source, directory, sets,
                                                arms_chosen, mentioned, versions_before)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Results, name, title, note, arms, swept, points,
                                                assumptions, repeats, definition, identity, setup,
                                                recipe, metrics, verdicts, comparisons, warnings)

namespace {

constexpr int kResultsVersion = 1;

std::string dump_versioned(nlohmann::json json) {
  json["version"] = kResultsVersion;
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

// The oldest results compare only TPS.
void add_verdicts_on_tps(Results& results) {
  for (const ArmComparison& pair : results.comparisons) {
    results.verdicts.push_back(
        {pair.point,
         pair.arm,
         "tps",
         pair.pairs,
         {false, pair.baseline_tps, pair.tps, pair.low, pair.high, pair.verdict}});
  }
}

template <typename Record>
Record read_versioned(const std::filesystem::path& path) {
  try {
    const auto json = nlohmann::json::parse(read_file(path, kGiB));
    if (json.at("version").get<int>() > kResultsVersion) {
      throw Error("{} is from a newer orderfs; upgrade to read it", path.string());
    }
    return json.get<Record>();
  } catch (const nlohmann::json::exception& error) {
    throw Error("{} is damaged: {}", path.string(), error.what());
  }
}

}  // namespace

std::optional<double> RunFigures::find(const std::string& name) const {
  for (const auto& [figure, word] : kRunFigureWords) {
    if (word == name) return this->*figure;
  }
  return named.contains(name) ? std::optional(named.at(name)) : std::nullopt;
}

std::string word_for(RunFlag::Kind kind) { return kRunFlagWords.at(kind); }

std::string word_for(Verdict verdict) { return kVerdictWords.at(static_cast<int>(verdict)); }

std::string Results::point_label(int point) const {
  std::string label;
  for (std::size_t i = 0; i < swept.size(); ++i) {
    label += fmt::format("{}{}={}", i == 0 ? "" : ", ", swept[i], points.at(point).at(i));
  }
  return label;
}

const MetricComparison* Results::verdict(int point, const std::string& arm,
                                         const std::string& metric) const {
  const auto found = std::find_if(verdicts.begin(), verdicts.end(), [&](const auto& one) {
    return one.point == point && one.arm == arm && one.metric == metric;
  });
  return found == verdicts.end() ? nullptr : &*found;
}

std::vector<std::string> Results::versions() const {
  std::set<std::string> all;
  for (const RunResult& run : runs) {
    const TextMap& facts = run.environment;
    if (facts.contains("orderfs")) all.insert("orderfs " + facts.at("orderfs"));
    if (facts.contains("server")) all.insert(facts.at("server"));
  }
  return {all.begin(), all.end()};
}

bool is_results_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(folder / "results.json", ignored);
}

bool is_blank(const std::filesystem::path& path) { return std::ifstream(path).peek() <= 0; }

bool is_finished_run(const std::filesystem::path& folder) { return !is_blank(folder / "run.json"); }

RunResult read_run(const std::filesystem::path& folder) {
  auto run = read_versioned<RunResult>(folder / "run.json");
  run.id = folder.filename();
  run.folder = folder;
  return run;
}

Results read_results(const std::filesystem::path& folder) {
  if (!is_results_folder(folder)) {
    throw Error("{} holds no results.json; give a folder that `orderfs run` made", folder.string());
  }
  auto results = read_versioned<Results>(folder / "results.json");
  const auto fits = [&](const auto& point) { return point.size() == results.swept.size(); };
  const auto is_list = [](const Assumption& one) { return one.values.size() >= 2; };
  if (results.arms.empty() || results.metrics.empty() ||
      !std::ranges::all_of(results.assumptions, is_list) ||
      !std::all_of(results.points.begin(), results.points.end(), fits)) {
    throw Error("{} is damaged: its arms, metrics, assumptions or sweep are missing",
                (folder / "results.json").string());
  }
  if (results.verdicts.empty() && results.metrics.front() == "tps") add_verdicts_on_tps(results);
  results.recipe.copies = std::filesystem::absolute(folder / "files");
  if (std::filesystem::exists(folder / "summary.txt")) {
    results.summary = read_file(folder / "summary.txt");
  }

  const auto arm_index = [&](const RunResult& run) {
    return std::find(results.arms.begin(), results.arms.end(), run.arm) - results.arms.begin();
  };
  std::error_code no_runs_yet;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "runs", no_runs_yet)) {
    if (!is_finished_run(entry.path())) continue;
    RunResult run = read_run(entry.path());
    if (arm_index(run) == std::ssize(results.arms) || run.point < 0 ||
        run.point >= std::ssize(results.points)) {
      throw Error("{} is not a run of this experiment", entry.path().string());
    }
    results.runs.push_back(std::move(run));
  }
  const auto place = [&](const RunResult& run) {
    return std::tuple(run.point, run.repeat, arm_index(run));
  };
  std::sort(results.runs.begin(), results.runs.end(),
            [&](const RunResult& a, const RunResult& b) { return place(a) < place(b); });
  const auto twin = std::adjacent_find(
      results.runs.begin(), results.runs.end(),
      [&](const RunResult& a, const RunResult& b) { return place(a) == place(b); });
  if (twin != results.runs.end()) {
    throw Error("{} and {} are the same run; remove one", twin->folder.string(), twin[1].id);
  }
  return results;
}

std::string manifest_json(const Results& results) { return dump_versioned(results); }
std::string run_json(const RunResult& run) { return dump_versioned(run); }

}  // namespace orderfs::stats
