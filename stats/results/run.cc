#include "stats/results/run.h"

#include <array>
#include <fstream>

#include "stats/results/stored.h"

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

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LatencyFigures, mean_ms, p50_ms, p90_ms, p99_ms,
                                                max_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TransactionBins, start_s, width_s, tps,
                                                mean_latency_ms, max_latency_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ClientGroupResult, name, tps, latency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LoggedCheckpoint, begin_s, cause, buffers,
                                                files_synced, write_s, sync_s)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Guess, value, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunResult, arm, point, repeat, seed, assumed,
                                                failure, shrink_size, shrink_time, virtual_clock,
                                                wall_s, begin_s, end_s, tps, latency, groups, bins,
                                                ten_second, checkpoints, checkpoint_spacing_s,
                                                figures, flags, off_mount, environment, server,
                                                server_rest, machine)

std::optional<double> RunFigures::find(const std::string& name) const {
  for (const auto& [figure, word] : kRunFigureWords) {
    if (word == name) return this->*figure;
  }
  return named.contains(name) ? std::optional(named.at(name)) : std::nullopt;
}

std::string word_for(RunFlag::Kind kind) { return kRunFlagWords.at(kind); }

bool is_blank(const std::filesystem::path& path) { return std::ifstream(path).peek() <= 0; }

bool is_finished_run(const std::filesystem::path& folder) { return !is_blank(folder / "run.json"); }

RunResult read_run(const std::filesystem::path& folder) {
  auto run = read_versioned<RunResult>(folder / "run.json");
  run.id = folder.filename();
  run.folder = folder;
  return run;
}

std::string run_json(const RunResult& run) { return dump_versioned(run); }

}  // namespace orderfs::stats
