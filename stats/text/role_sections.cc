// The run's figures by role.
#include <fmt/core.h>

#include "stats/format/numbers.h"
#include "stats/text/sections.h"

namespace orderfs::stats {
namespace {

// A row for each actor that `shown` accepts, and one for all if there are several.
template <typename Shown, typename MakeRow>
void add_role_table(TextLayout& layout, const Summary& summary, Row titles, Shown shown,
                    MakeRow make_row) {
  std::vector<Row> rows{std::move(titles)};
  for (const Actor actor : kActors) {
    if (!shown(summary.run.actors[actor])) continue;
    rows.push_back(Row{std::string(summary.name_of(actor))} + make_row(summary.run.actors[actor]));
  }
  if (rows.size() != 2) rows.push_back(Row{"all"} + make_row(summary.run.all));
  layout.table(std::move(rows));
}

void add_who_wrote_relations(TextLayout& layout, const Figures& run) {
  const auto part = [&](Actor actor) {
    return percent(share(run.actors[actor].relation_written.bytes, run.all.relation_written.bytes));
  };
  const Activity& backends = run.actors[Actor::backends];
  layout.paragraph(fmt::format(
      "Of {} written to tables and indexes, the checkpointer wrote {}, the background writer {} "
      "and backends themselves {} ({}, {} of them to extend a file).",
      human_size(run.all.relation_written.bytes), part(Actor::checkpointer),
      part(Actor::background_writer), part(Actor::backends),
      counted(backends.relation_written.count, "write"), grouped(backends.extensions)));
}

void add_device_notes(TextLayout& layout, const Figures& run) {
  for (std::size_t i = 0; i < run.devices.size(); ++i) {
    const DeviceWork& device = run.devices[i];
    if (device.requests() == 0) continue;
    layout.paragraph(fmt::format("{} was busy {} of the time: {} for {}, {}.",
                                 i == 0 ? "The data device" : fmt::format("Device {}", i),
                                 percent(share(device.busy.count(), run.duration().count())),
                                 human_duration(device.busy), counted(device.requests(), "request"),
                                 human_size(device.bytes())));
  }
  layout.paragraph(fmt::format("The page cache absorbed {} of rewrites, and held up to {} dirty.",
                               human_size(run.absorbed), human_size(run.peak_dirty)));
  if (const Order& destaged = run.all.destaged; destaged.count != 0) {
    layout.paragraph(
        fmt::format("The write cache destaged {} in {}: {} ascending, {} adjacent, mean seek {}.",
                    human_size(destaged.bytes), counted(destaged.count, "write"),
                    percent(destaged.ascending_share()), percent(destaged.adjacent_share()),
                    mean_size(destaged.mean_distance())));
  }
}

}  // namespace

Row order_cells(const Order& order) {
  return {percent(order.ascending_share()), percent(order.adjacent_share()),
          decimal(order.mean_run())};
}

Row flush_cells(const Latency& flushes) {
  if (flushes.count == 0) return {"0", "-", "-", "-"};
  return {grouped(flushes.count), human_duration(flushes.p50), human_duration(flushes.p99),
          human_duration(flushes.max)};
}

void add_calls_section(TextLayout& layout, const Summary& summary) {
  layout.heading(summary.what_if.empty() ? "Before the queue: writes as they were made"
                                         : "Before the queue: writes as they were rewritten",
                 basis_name(summary.count_basis()));
  add_role_table(
      layout, summary,
      {"<role", "writes", "bytes", "ascending", "adjacent", "mean run", "longest", "mean seek",
       "reads"},
      [&](const Activity& activity) {
        return activity.written.count != 0 || (summary.header.reads_traced && activity.reads != 0);
      },
      [&](const Activity& activity) {
        const Order& order = activity.written;
        return Row{grouped(order.count), human_size(order.bytes)} + order_cells(order) +
               Row{grouped(order.longest_run), mean_size(order.mean_distance()),
                   summary.header.reads_traced ? grouped(activity.reads) : "untraced"};
      });
  if (summary.postgres && summary.run.all.relation_written.count != 0) {
    layout.blank_line();
    add_who_wrote_relations(layout, summary.run);
  } else if (!summary.postgres && !summary.has_rules && summary.files.size() > 1) {
    layout.blank_line();
    layout.paragraph("--roles sqlite, rocksdb or FILE splits a program's I/O by path and thread.");
  }
}

void add_wal_section(TextLayout& layout, const Summary& summary) {
  if (!summary.postgres || summary.run.wal_users.empty()) return;
  std::vector<Row> rows{{"<role", "writes", "bytes", "flushes", "median", "p99", "max", "reads"}};
  for (const WalUse& use : summary.run.wal_users) {
    const Row writes{std::string(wal_user_name(use.role).name), grouped(use.writes),
                     human_size(use.written_bytes)};
    rows.push_back(writes + flush_cells(use.durable_latency));
    rows.back().push_back(summary.header.reads_traced ? grouped(use.reads) : "untraced");
  }
  layout.heading("The WAL, by who wrote or flushed it", basis_name(summary.call_basis()));
  layout.table(std::move(rows));
}

void add_requests_section(TextLayout& layout, const Summary& summary) {
  layout.heading("After the queue: writes as the device got them", summary.requests_label());
  const Figures& run = summary.run;
  if (!run.modelled) {
    layout.paragraph(
        "Under policy=passthrough there is no queue. Mount with --profile, or try "
        "orderfs replay on this trace.");
    return;
  }
  add_role_table(
      layout, summary,
      {"<role", "writes", "bytes", "merged", "ascending", "adjacent", "mean run", "mean seek"},
      [](const Activity& activity) { return activity.issued.count != 0; },
      [](const Activity& activity) {
        const Order& order = activity.issued;
        return Row{grouped(order.count), human_size(order.bytes), decimal(activity.merge_ratio())} +
               order_cells(order) + Row{mean_size(order.mean_distance())};
      });

  layout.heading("Device time, by who dirtied or read the page",
                 basis_name(summary.request_basis()));
  add_role_table(
      layout, summary, {"<role", "writes", "reads", "flushes", "device time", "share", "<"},
      [](const Activity& activity) { return activity.has_requests(); },
      [&](const Activity& activity) -> Row {
        constexpr double kLongestBar = 25;
        const auto part = share(activity.device_time.count(), run.all.device_time.count());
        const double bar = &activity == &run.all ? 0 : part.value_or(0) * kLongestBar + 0.5;
        return {grouped(activity.issued.count),
                grouped(activity.fetched.count),
                grouped(activity.flushes),
                human_duration(activity.device_time),
                percent(part),
                std::string(static_cast<std::size_t>(bar), '#')};
      });
  layout.blank_line();
  add_device_notes(layout, run);
}

void add_latency_section(TextLayout& layout, const Summary& summary) {
  std::vector<Row> rows{{"<calls", "count", "median", "p90", "p99", "p99.9", "max", "total"}};
  const auto add_row = [&](std::string name, const Latency& latency) {
    if (latency.count == 0) return;
    rows.push_back({std::move(name), grouped(latency.count), human_duration(latency.p50),
                    human_duration(latency.p90), human_duration(latency.p99),
                    human_duration(latency.p999), human_duration(latency.max),
                    human_duration(latency.total)});
  };
  const Figures& run = summary.run;
  const bool only_syncs = run.all.durable_latency.count == run.all.sync_latency.count;
  add_row(only_syncs ? "syncs" : "syncs and O_DSYNC writes", run.all.durable_latency);
  for (const Actor actor : kActors) {
    if (summary.postgres || summary.has_rules)
      add_row(fmt::format("  {}", summary.name_of(actor)), run.actors[actor].durable_latency);
  }
  add_row("writes", run.all.write_latency);
  add_row("hints", run.all.hint_latency);
  if (rows.size() == 1) return;
  const bool waited = run.modelled && summary.call_basis() == Basis::measured;
  layout.heading("Latency",
                 waited ? "measured, with the modelled waits" : basis_name(summary.call_basis()));
  layout.table(std::move(rows));
}

}  // namespace orderfs::stats
