#include "stats/results/run.h"

#include <array>
#include <fstream>

#include "stats/results/stored.h"

namespace orderfs::stats {
namespace {

constexpr std::array kRunFlagWords{
    "other",   "cpu-bound",           "over-shrunk", "late-replies", "lost-events",
    "no-shim", "failed-transactions", "clock-error", "missed-rate",  "evicted"};

// Version 1 of run.json keeps a few figures outside `figures`, where 0 stands for none.
struct OwnField {
  nlohmann::json::json_pointer place;
  std::string figure;
  bool may_be_zero = false;
};

std::vector<OwnField> own_fields(const std::vector<std::string>& groups) {
  using Place = nlohmann::json::json_pointer;
  std::vector<OwnField> fields{{Place("/wall_s"), "wall_s"},
                               {Place("/checkpoint_spacing_s"), "checkpoint_spacing_s", true}};
  const auto add_load = [&](const Place& home, const std::string& prefix) {
    fields.push_back({home / "tps", prefix + "tps", !prefix.empty()});
    for (const std::string part : {"mean_ms", "p50_ms", "p90_ms", "p99_ms", "max_ms"}) {
      fields.push_back({home / "latency" / part, fmt::format("{}latency_{}", prefix, part)});
    }
  };
  add_load(Place(), "");
  for (std::size_t i = 0; i < groups.size(); ++i)
    add_load(Place("/groups") / i, group_column(groups[i], ""));
  return fields;
}

}  // namespace

void to_json(nlohmann::json& json, const RunFlag& flag) {
  json = {{"name", word_for(flag.kind)}, {"text", flag.text}};
}

void from_json(const nlohmann::json& json, RunFlag& flag) {
  flag = {enumerator_for<RunFlag::Kind>(kRunFlagWords, json.value("name", "")),
          json.value("text", "")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TransactionBins, start_s, width_s, tps,
                                                mean_latency_ms, max_latency_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LoggedCheckpoint, begin_s, cause, buffers,
                                                files_synced, write_s, sync_s)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunResult, arm, point, repeat, seed, assumed,
                                                failure, shrink_size, shrink_time, virtual_clock,
                                                statement_s, begin_s, end_s, bins, ten_second,
                                                checkpoints, figures, flags, off_mount, environment,
                                                server, server_rest, machine)

struct StoredRun : RunResult {};

// The one place that knows what older files lack: any field may be missing.
void from_json(const nlohmann::json& json, StoredRun& run) {
  json.get_to<RunResult>(run);
  for (const auto& group : json.value("groups", nlohmann::json::array()))
    run.groups.push_back(group.value("name", ""));
  for (const OwnField& field : own_fields(run.groups)) {
    const double value = json.contains(field.place) ? json.at(field.place).get<double>() : 0;
    if (value != 0 || field.may_be_zero) run.figures.try_emplace(field.figure, value);
  }
}

std::optional<double> RunResult::find(const std::string& name) const {
  return figures.contains(name) ? std::optional(figures.at(name)) : std::nullopt;
}

std::string word_for(RunFlag::Kind kind) { return kRunFlagWords.at(kind); }

bool is_blank(const std::filesystem::path& path) { return std::ifstream(path).peek() <= 0; }

bool is_finished_run(const std::filesystem::path& folder) { return !is_blank(folder / "run.json"); }

RunResult read_run(const std::filesystem::path& folder) {
  RunResult run = read_versioned<StoredRun>(folder / "run.json");
  run.id = folder.filename();
  run.folder = folder;
  return run;
}

std::string run_json(const RunResult& run) {
  nlohmann::json json = run;
  json["groups"] = nlohmann::json::array();
  for (const std::string& group : run.groups) json["groups"].push_back({{"name", group}});
  for (const OwnField& field : own_fields(run.groups)) {
    json[field.place] = run.figure(field.figure);
    // A latency that a command reports is among its other figures too.
    if (!run.groups.empty() || !field.figure.starts_with("latency"))
      json["figures"].erase(field.figure);
  }
  return dump_versioned(json);
}

}  // namespace orderfs::stats
