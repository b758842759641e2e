// Replays of one trace, side by side.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lab/replay/replay.h"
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
  if (results.front().recorded.requests() > 0) {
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

std::optional<double> mean_seek(const ReplayWork& work) {
  return stats::share(work.seek_bytes, work.reads + work.writes);
}

void add_replay_tables(stats::TextLayout& page, const std::vector<ReplayResult>& rows) {
  using stats::grouped;
  using Table = std::vector<stats::TextLayout::Row>;
  Table device{{"<", "requests", "mean write", "mean seek", "busy", "of first"}};
  Table checkpointer{{"<", "write calls", "device writes", "busy"}};
  Table waits{{"<", "syncs", "mean sync", "longest sync", "most behind"}};
  for (const ReplayResult& row : rows) {
    const ReplayWork& work = row.replayed;
    const auto ratio = stats::share(to_seconds(work.busy), to_seconds(rows.front().replayed.busy));
    device.push_back({row.name, grouped(work.requests()),
                      stats::mean_size(stats::share(work.written_bytes, work.writes)),
                      stats::mean_size(mean_seek(work)), human_duration(work.busy),
                      ratio ? fmt::format("{:.3f}", *ratio) : "-"});
    checkpointer.push_back({row.name, grouped(work.checkpointer_calls),
                            grouped(work.checkpointer.writes),
                            human_duration(work.checkpointer.busy)});
    const bool synced = work.syncs.count() > 0;
    waits.push_back(
        {row.name, grouped(work.syncs.count()), synced ? human_duration(work.syncs.mean()) : "-",
         synced ? human_duration(work.syncs.max()) : "-", human_duration(row.most_behind)});
  }
  page.heading("Device work", "modelled");
  page.whole_table(device);
  if (rows.back().replayed.checkpointer_calls != 0) {
    page.heading("The checkpointer's part", "modelled");
    page.whole_table(checkpointer);
  }
  page.heading("Waits", rows.front().name == "recorded" ? "modelled; the recording's as it has them"
                                                        : "modelled");
  page.whole_table(waits);
}

nlohmann::ordered_json work_json(const ReplayWork& work) {
  return {{"requests", work.requests()},
          {"reads", work.reads},
          {"writes", work.writes},
          {"flushes", work.flushes},
          {"read_bytes", work.read_bytes},
          {"written_bytes", work.written_bytes},
          {"mean_seek_bytes", mean_seek(work).value_or(0)},
          {"busy_s", to_seconds(work.busy)},
          {"checkpointer_write_calls", work.checkpointer_calls},
          {"checkpointer_writes", work.checkpointer.writes},
          {"checkpointer_busy_s", to_seconds(work.checkpointer.busy)},
          {"syncs", work.syncs.count()},
          {"sync_s", to_seconds(work.syncs.total())},
          {"longest_sync_s", to_seconds(work.syncs.max())}};
}

}  // namespace

std::string replay_table(std::span<const ReplayResult> results) {
  const std::vector<ReplayResult> rows = replay_rows(results);
  stats::TextLayout page;
  add_replay_tables(page, rows);
  page.blank_line();
  for (const std::string& warning : replay_warnings(results)) page.paragraph(warning, "Warning: ");
  if (std::ranges::any_of(rows, [](const auto& row) { return row.most_behind > Duration(); })) {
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
    nlohmann::ordered_json row = {{"name", result.name}, {"what_if", nullptr}};
    if (!result.what_if.empty()) row["what_if"] = result.what_if;
    row.update(work_json(result.replayed));
    row["most_behind_s"] = to_seconds(result.most_behind);
    replays.push_back(std::move(row));
  }
  const nlohmann::ordered_json document = {{"version", 1},
                                           {"basis", "modelled"},
                                           {"note", kReplayLimit},
                                           {"warnings", replay_warnings(results)},
                                           {"recorded", work_json(results.front().recorded)},
                                           {"replays", std::move(replays)}};
  return document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace orderfs::lab
