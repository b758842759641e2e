#include <fmt/core.h>

#include "stats/format/numbers.h"
#include "stats/text/sections.h"
#include "stats/text/text.h"

namespace orderfs::stats {
namespace {

constexpr std::size_t kFilesShown = 8;

std::string machine_phrase(const Summary& summary) {
  std::string phrase;
  for (const char* key : {"policy", "profile", "device", "durability"}) {
    const auto found = summary.settings.find(key);
    if (found == summary.settings.end() || found->second.empty()) continue;
    phrase += fmt::format("{}{}={}", phrase.empty() ? "" : " ", key, found->second);
  }
  const auto changes =
      std::count_if(summary.segments.begin() + 1, summary.segments.end(),
                    [](const Segment& segment) { return !segment.changes.empty(); });
  if (phrase.empty()) return "not recorded";
  return changes == 0 ? phrase : fmt::format("{}, then {}", phrase, counted(changes, "change"));
}

std::string lateness_phrase(const Summary& summary) {
  const Latency& late = summary.lateness;
  if (summary.header.replayed) return "a replay has no clock to be late against";
  if (summary.header.virtual_clock) return "none: all times are on the virtual clock";
  if (late.count == 0) return "the model delayed no reply";
  return fmt::format("{} late by {} (median), {} (p99), {} (max)",
                     counted(late.count, "delayed call"), human_duration(late.p50),
                     human_duration(late.p99), human_duration(late.max));
}

void add_overview(TextLayout& layout, const Summary& summary) {
  const Figures& run = summary.run;
  layout.paragraph(
      summary.header.directory.empty() ? "an unnamed directory" : summary.header.directory,
      summary.header.replayed ? "Replay of " : "Trace of  ");
  layout.paragraph(
      fmt::format("{} to {}; {} in {}, {}, {}", moment(run.begin), moment(run.end),
                  human_size(run.all.written.bytes), counted(run.all.written.count, "write"),
                  counted(run.all.syncs, "sync"), counted(run.all.hints, "hint")),
      "Covers    ");
  layout.paragraph(machine_phrase(summary), "Machine   ");
  layout.paragraph(fmt::format("{} recorded, {} lost", grouped(summary.events),
                               summary.lost_events == 0 ? "none" : grouped(summary.lost_events)),
                   "Events    ");
  layout.paragraph(lateness_phrase(summary), "Lateness  ");
  for (const std::string& warning : summary.warnings) layout.paragraph(warning, "Warning   ");
}

void add_paths(TextLayout& layout, std::string_view title, const Summary::Paths& paths) {
  if (paths.count == 0) return;
  layout.heading(title, grouped(paths.count) + " in the whole trace; see orderfs crash-test");
  for (const std::string& path : paths.first) layout.paragraph(path);
}

void add_file_section(TextLayout& layout, const Summary& summary) {
  if (summary.files.empty()) return;
  layout.heading("Most written files", basis_name(summary.count_basis()));
  std::vector<TextLayout::Row> rows{{"<name", "files", "writes", "bytes", "share", "syncs"}};
  for (const FileUse& file : summary.files) {
    if (rows.size() > kFilesShown) break;
    rows.push_back({file.name == file.path ? file.path : file.name + ", " + file.path,
                    grouped(file.files), grouped(file.writes), human_size(file.bytes),
                    percent(share(file.bytes, summary.run.all.written.bytes)),
                    grouped(file.syncs)});
  }
  layout.table(std::move(rows));
}

}  // namespace

std::string to_text(const Summary& summary, const Explanation& explanation) {
  TextLayout layout;
  add_finding(layout, explanation);
  add_overview(layout, summary);
  add_calls_section(layout, summary);
  add_requests_section(layout, summary);
  add_latency_section(layout, summary);
  add_wal_section(layout, summary);
  add_checkpoint_sections(layout, summary);
  add_unsynced_section(layout, summary);
  add_paths(layout, "Names never made durable", summary.undurable_names);
  add_paths(layout, "Renames of unsynced bytes", summary.unsynced_renames);
  add_segment_section(layout, summary);
  add_stalls(layout, "Slowest syncs", summary.slowest_syncs, summary);
  add_stalls(layout, "Slowest WAL flushes", summary.slowest_wal_flushes, summary);
  add_file_section(layout, summary);
  return layout.text();
}

}  // namespace orderfs::stats
