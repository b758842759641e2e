// The figures of checkpoints and segments.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "stats/format/numbers.h"
#include "stats/text/sections.h"
#include "stats/text/text.h"

namespace orderfs::stats {
namespace {

constexpr std::size_t kStretchesShown = 40;
constexpr std::size_t kUnsyncedShown = 10;

// A long list shows its two ends.
template <typename Item, typename MakeRow>
void add_stretch_table(TextLayout& layout, Row titles, const std::vector<Item>& items,
                       MakeRow make_row) {
  std::vector<Row> rows{std::move(titles)};
  const std::size_t left_out = items.size() - std::min(items.size(), kStretchesShown);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i == kStretchesShown / 2 && left_out != 0) {
      rows.push_back({"..."});
      i += left_out;
    }
    rows.push_back(make_row(items[i]));
  }
  layout.table(std::move(rows));
  if (left_out != 0) layout.paragraph(fmt::format("--json lists the other {}.", grouped(left_out)));
}

std::string data_device_use(const Figures& figures) {
  if (!figures.modelled) return "-";
  const Duration busy = figures.devices.empty() ? Duration() : figures.devices.front().busy;
  return percent(share(busy.count(), figures.duration().count()));
}

Row observed_row(const CheckpointSummary& checkpoint, bool own_pace) {
  const Order& order = checkpoint.order();
  return Row{grouped(checkpoint.number),
             moment(checkpoint.begin),
             grouped(checkpoint.buffers_written),
             grouped(checkpoint.files_synced),
             own_pace ? human_duration(checkpoint.write_time()) : "-",
             human_duration(checkpoint.sync_time())} +
         order_cells(order) + Row{mean_size(order.mean_distance())};
}

Row claimed_row(const CheckpointSummary& checkpoint) {
  const auto figure = [](std::optional<std::uint64_t> value) {
    return value ? grouped(*value) : "-";
  };
  const char* order = !checkpoint.sorted ? "-" : *checkpoint.sorted ? "sorted" : "unsorted";
  return {grouped(checkpoint.number),
          checkpoint.kind,
          checkpoint.cause,
          order,
          figure(checkpoint.server_buffers_chosen),
          figure(checkpoint.server_buffers_written),
          figure(checkpoint.server_files_synced)};
}

// The bytes of WAL, and its flushes.
Row wal_cells(const Figures& figures) {
  const Activity& wal = figures.actors[Actor::wal];
  return Row{human_size(wal.written.bytes)} + flush_cells(wal.durable_latency);
}

Row issued_cells(const Activity& activity) {
  const Order& order = activity.issued;
  return {grouped(order.count), decimal(activity.merge_ratio()), percent(order.ascending_share()),
          percent(order.adjacent_share()), mean_size(order.mean_distance())};
}

Row others_row(const CheckpointSummary& checkpoint) {
  const auto& actors = checkpoint.figures.actors;
  return Row{grouped(checkpoint.number), grouped(actors[Actor::backends].relation_written.count),
             grouped(actors[Actor::background_writer].relation_written.count)} +
         wal_cells(checkpoint.figures);
}

Row issued_row(const CheckpointSummary& checkpoint) {
  const Figures& figures = checkpoint.figures;
  if (!figures.modelled) return {grouped(checkpoint.number), "not modelled"};
  const Activity& own = figures.actors[Actor::checkpointer];
  return Row{grouped(checkpoint.number)} + issued_cells(own) +
         Row{human_duration(own.device_time), data_device_use(figures),
             human_size(figures.absorbed)};
}

void add_server_notes(TextLayout& layout, const Summary& summary) {
  std::map<std::string, std::vector<std::uint64_t>> numbers;
  for (const CheckpointSummary& checkpoint : summary.checkpoints) {
    if (checkpoint.data_directory) numbers[checkpoint.cluster()].push_back(checkpoint.number);
  }
  for (const auto& [cluster, own] : numbers) {
    layout.paragraph(fmt::format("Of the server in '{}': {}.", cluster, fmt::join(own, ", ")));
  }
}

void add_unfinished_note(TextLayout& layout, const Summary& summary) {
  const std::vector<CheckpointSummary>& list = summary.unfinished_checkpoints;
  const auto abandoned = [](const auto& one) { return one.phase == postgres::Phase::idle; };
  if (const auto count = std::count_if(list.begin(), list.end(), abandoned); count != 0) {
    layout.paragraph(fmt::format("{} began and never ended.", counted(count, "checkpoint")));
  }
  for (const CheckpointSummary& checkpoint : list) {
    if (abandoned(checkpoint)) continue;
    layout.paragraph(
        fmt::format("Checkpoint {} began at {} and is still in its {} phase, after {}.",
                    checkpoint.number, moment(checkpoint.begin), phase_name(checkpoint.phase),
                    counted(checkpoint.buffers_written, "buffer")));
  }
}

std::string segment_label(const Segment& segment) {
  if (segment.start == Segment::Start::beginning) return "(beginning)";
  return segment.start == Segment::Start::set ? "set " + segment.text : segment.text;
}

std::string unsynced_remark(const UnsyncedFile& file) {
  if (file.suspect) return "a checkpoint should sync it";
  if (file.kind == postgres::FileKind::relation) return "unlogged";
  return file.kind == postgres::FileKind::scratch ? "not needed after a crash" : "";
}

void add_unsynced_table(TextLayout& layout, const Summary& summary,
                        const CheckpointSummary& checkpoint) {
  if (checkpoint.unsynced_count == 0) return;
  layout.heading(
      fmt::format("Written before checkpoint {} began, and unsynced at its end", checkpoint.number),
      basis_name(summary.count_basis()));
  std::vector<Row> rows{{"<file", "since", "<"}};
  for (const UnsyncedFile& file : checkpoint.unsynced) {
    if (rows.size() > kUnsyncedShown) break;
    rows.push_back({file.name, moment(file.since), unsynced_remark(file)});
  }
  const std::uint64_t left_out = checkpoint.unsynced_count - (rows.size() - 1);
  layout.table(std::move(rows));
  if (left_out != 0) layout.paragraph(fmt::format("and {} more", grouped(left_out)));
}

}  // namespace

void add_checkpoint_sections(TextLayout& layout, const Summary& summary) {
  const std::vector<CheckpointSummary>& list = summary.checkpoints;
  if (!summary.postgres && list.empty() && summary.unfinished_checkpoints.empty()) return;
  layout.heading("Checkpoints: the checkpointer's relation writes",
                 basis_name(summary.count_basis()));
  if (list.empty()) {
    layout.paragraph("No checkpoint began and ended here.");
  } else {
    add_stretch_table(layout,
                      {"#", "began", "buffers", "files", "write", "sync", "ascending", "adjacent",
                       "mean run", "mean seek"},
                      list, [&](const auto& one) { return observed_row(one, summary.own_pace()); });
  }
  if (summary.several_servers) add_server_notes(layout, summary);
  add_unfinished_note(layout, summary);
  if (list.empty()) return;

  if (std::any_of(list.begin(), list.end(), [](const auto& one) { return one.marked; })) {
    layout.heading("Checkpoints: the server's own account",
                   summary.header.replayed ? "of the recording" : "from its marks");
    add_stretch_table(
        layout, {"#", "<kind", "<cause", "<order", "buffers chosen", "written", "files synced"},
        list, claimed_row);
  }
  layout.heading("Checkpoints: what the others did meanwhile", basis_name(summary.call_basis()));
  add_stretch_table(
      layout,
      {"#", "backend writes", "bgwriter writes", "WAL", "WAL syncs", "median", "p99", "max"}, list,
      others_row);
  if (!summary.run.modelled) return;
  layout.heading("Checkpoints: the checkpointer's writes after the queue",
                 summary.requests_label());
  add_stretch_table(layout,
                    {"#", "writes", "merged", "ascending", "adjacent", "mean seek", "device time",
                     "device busy", "absorbed"},
                    list, issued_row);
}

// The latest checkpoint with a suspect file, or else the latest.
void add_unsynced_section(TextLayout& layout, const Summary& summary) {
  const std::vector<CheckpointSummary>& list = summary.checkpoints;
  const auto worst = std::find_if(list.rbegin(), list.rend(),
                                  [](const auto& one) { return one.suspect_count != 0; });
  if (!list.empty())
    add_unsynced_table(layout, summary, worst != list.rend() ? *worst : list.back());
}

std::string unsynced_text(const Summary& summary) {
  TextLayout layout;
  for (const CheckpointSummary* last : summary.last_checkpoints()) {
    add_unsynced_table(layout, summary, *last);
  }
  return layout.text();
}

void add_segment_section(TextLayout& layout, const Summary& summary) {
  if (summary.segments.size() < 2) return;
  layout.heading("Between marks and changes of settings: before the queue",
                 basis_name(summary.count_basis()));
  add_stretch_table(
      layout, {"<from", "at", "writes", "bytes", "ascending", "adjacent", "syncs", "sync p99"},
      summary.segments, [](const Segment& segment) -> Row {
        const Activity& all = segment.figures.all;
        return {segment_label(segment),
                moment(segment.figures.begin),
                grouped(all.written.count),
                human_size(all.written.bytes),
                percent(all.written.ascending_share()),
                percent(all.written.adjacent_share()),
                grouped(all.durable_latency.count),
                flush_cells(all.durable_latency)[2]};
      });
  if (summary.run.actors[Actor::wal].durable_latency.count != 0) {
    layout.heading("Between marks and changes of settings: WAL flushes",
                   basis_name(summary.call_basis()));
    add_stretch_table(layout, {"<from", "WAL", "flushes", "median", "p99", "max"}, summary.segments,
                      [](const Segment& segment) {
                        return Row{segment_label(segment)} + wal_cells(segment.figures);
                      });
  }
  if (!summary.run.modelled) return;
  layout.heading("Between marks and changes of settings: after the queue",
                 summary.requests_label());
  add_stretch_table(
      layout, {"<from", "writes", "merged", "ascending", "adjacent", "mean seek", "device busy"},
      summary.segments, [](const Segment& segment) -> Row {
        if (!segment.figures.modelled) return {segment_label(segment), "not modelled"};
        return Row{segment_label(segment)} + issued_cells(segment.figures.all) +
               Row{data_device_use(segment.figures)};
      });
}

}  // namespace orderfs::stats
