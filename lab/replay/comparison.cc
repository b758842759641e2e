#include "lab/replay/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "stats/analysis/figures.h"
#include "stats/format/numbers.h"
#include "stats/format/text_layout.h"

namespace orderfs::lab {
namespace {

constexpr std::string_view kReplayLimit =
    "A replay reports device work and cannot predict TPS: the application would have paced itself "
    "differently on another machine.";

// With a row for the recording, if it has device work to compare with.
std::vector<ReplayResult> replay_rows(std::span<const ReplayResult> results) {
  std::vector<ReplayResult> rows;
  if (results.front().recorded.figures().requests() > 0) {
    rows.push_back({.name = results.front().source, .replayed = results.front().recorded});
  }
  for (const ReplayResult& result : results) {
    std::string& name = rows.emplace_back(result).name;
    if (!result.what_if.empty() && name.find("what-if=" + result.what_if) == std::string::npos)
      name += " what-if=" + result.what_if;
  }
  return rows;
}

std::vector<std::string> replay_warnings(std::span<const ReplayResult> results) {
  std::vector<std::string> warnings;
  for (const ReplayResult& result : results) {
    for (const std::string& warning : result.warnings) {
      if (std::count(warnings.begin(), warnings.end(), warning) == 0) warnings.push_back(warning);
    }
  }
  return warnings;
}

std::optional<double> mean_seek(const Tally::Figures& work) {
  return stats::share(work.seek_bytes, work.reads + work.writes);
}

void add_work_table(stats::TextLayout& page, const std::vector<ReplayResult>& rows) {
  const double first_busy = to_seconds(rows.front().replayed.figures().busy);
  std::vector<stats::TextLayout::Row> table = {
      {"<", "requests", "mean write", "mean seek", "busy", "of first"}};
  for (const ReplayResult& row : rows) {
    const Tally::Figures& work = row.replayed.figures();
    const std::optional<double> ratio = stats::share(to_seconds(work.busy), first_busy);
    table.push_back({row.name, stats::grouped(work.requests()),
                     stats::mean_size(stats::share(work.written_bytes, work.writes)),
                     stats::mean_size(mean_seek(work)), human_duration(work.busy),
                     ratio ? fmt::format("{:.3f}", *ratio) : "-"});
  }
  page.heading("Device work", "modelled");
  page.whole_table(table);
}

void add_checkpointer_table(stats::TextLayout& page, const std::vector<ReplayResult>& rows) {
  if (rows.back().replayed.figures().checkpointer_calls == 0) return;
  std::vector<stats::TextLayout::Row> table = {{"<", "write calls", "device writes", "busy"}};
  for (const ReplayResult& row : rows) {
    const Tally::Figures& work = row.replayed.figures();
    table.push_back({row.name, stats::grouped(work.checkpointer_calls),
                     stats::grouped(work.checkpointer_writes),
                     human_duration(work.checkpointer_busy)});
  }
  page.heading("The checkpointer's part", "modelled");
  page.whole_table(table);
}

void add_wait_table(stats::TextLayout& page, const std::vector<ReplayResult>& rows) {
  std::vector<stats::TextLayout::Row> table = {
      {"<", "syncs", "mean sync", "longest sync", "most behind"}};
  for (const ReplayResult& row : rows) {
    const Tally::Figures& work = row.replayed.figures();
    const auto syncs = static_cast<std::int64_t>(work.syncs);
    table.push_back({row.name, stats::grouped(work.syncs),
                     syncs > 0 ? human_duration(work.sync_time / syncs) : "-",
                     syncs > 0 ? human_duration(work.longest_sync) : "-",
                     human_duration(row.most_behind)});
  }
  page.heading("Waits", rows.front().name == "recorded" ? "modelled; the recording's as it has them"
                                                        : "modelled");
  page.whole_table(table);
}

nlohmann::ordered_json work_json(const Tally::Figures& work) {
  return {{"requests", work.requests()},
          {"reads", work.reads},
          {"writes", work.writes},
          {"flushes", work.flushes},
          {"read_bytes", work.read_bytes},
          {"written_bytes", work.written_bytes},
          {"mean_seek_bytes", mean_seek(work).value_or(0)},
          {"busy_s", to_seconds(work.busy)},
          {"checkpointer_write_calls", work.checkpointer_calls},
          {"checkpointer_writes", work.checkpointer_writes},
          {"checkpointer_busy_s", to_seconds(work.checkpointer_busy)},
          {"syncs", work.syncs},
          {"sync_s", to_seconds(work.sync_time)},
          {"longest_sync_s", to_seconds(work.longest_sync)}};
}

}  // namespace

std::string replay_table(std::span<const ReplayResult> results) {
  const std::vector<ReplayResult> rows = replay_rows(results);
  stats::TextLayout page;
  add_work_table(page, rows);
  add_checkpointer_table(page, rows);
  add_wait_table(page, rows);
  page.blank_line();
  for (const std::string& warning : replay_warnings(results)) page.paragraph(warning, "Warning: ");
  if (std::any_of(rows.begin(), rows.end(),
                  [](const ReplayResult& row) { return row.most_behind > Duration::zero(); })) {
    page.paragraph(
        "\"Most behind\" is the longest that a call started after its recorded time, because a "
        "process was still waiting for the modelled machine.",
        "");
  }
  page.paragraph(kReplayLimit, "");
  return page.text().substr(page.text().find_first_not_of('\n'));
}

std::string replay_json(std::span<const ReplayResult> results) {
  nlohmann::ordered_json replays = nlohmann::ordered_json::array();
  for (const ReplayResult& result : results) {
    nlohmann::ordered_json row = {{"name", result.name}};
    row["what_if"] =
        result.what_if.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(result.what_if);
    row.update(work_json(result.replayed.figures()));
    row["most_behind_s"] = to_seconds(result.most_behind);
    replays.push_back(std::move(row));
  }
  const nlohmann::ordered_json document = {
      {"version", 1},
      {"basis", "modelled"},
      {"note", kReplayLimit},
      {"warnings", replay_warnings(results)},
      {"recorded", work_json(results.front().recorded.figures())},
      {"replays", std::move(replays)}};
  return document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace orderfs::lab
