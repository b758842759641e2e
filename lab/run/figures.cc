#include "lab/run/figures.h"

#include <cassert>
#include <set>

#include "lab/run/io_figures.h"
#include "lab/run/load_figures.h"
#include "lab/workload/load.h"
#include "stats/analysis/lateness.h"
#include "stats/analysis/summarize.h"

namespace orderfs::lab {
namespace {

void add_transactions(const RunSpec& spec, const Window& window, stats::RunResult& result) {
  Transactions all(window.begin, window.end,
                   {spec.measure.bin, spec.shrink.period(std::chrono::seconds(10))});
  for (const ClientGroup& group : spec.groups) {
    Transactions own(window.begin, window.end, {spec.measure.bin});
    for (const std::filesystem::path& log : Load::logs(group, result.folder)) {
      all.read_log(log, group);
      own.read_log(log, group);
    }
    result.groups.push_back(group.name);
    if (group.think_time > Duration::zero()) result.figures["thinking_clients"] += group.clients;
    add_load_figures(spec, &group, own, result);
  }
  if (all.tps() == 0) throw Error("no transaction ended in the measured window");
  result.bins = all.bins(0);
  result.ten_second = all.bins(1);
  result.bins.start_s = result.ten_second.start_s = result.begin_s;
  result.figures["failed_transactions"] = static_cast<double>(all.failed());
  const double of_commands = result.figure("tps");
  add_load_figures(spec, nullptr, all, result);
  result.figures["tps"] = all.tps() + of_commands;
}

void add_checkpoints(const Window& window, double trace_start, stats::RunResult& result) {
  for (const ServerLog::Checkpoint& checkpoint : window.checkpoints) {
    if (!checkpoint.complete || checkpoint.begin_s == window.end) continue;
    result.checkpoints.push_back(checkpoint);
    result.checkpoints.back().begin_s -= trace_start;
  }
  result.figures["checkpoint_spacing_s"] = 0;
  if (window.checkpoints.size() > 1) {
    result.figures["checkpoint_spacing_s"] =
        (window.checkpoints.back().begin_s - window.checkpoints.front().begin_s) /
        static_cast<double>(window.checkpoints.size() - 1);
  }
}

// What the trace shows of the window itself, which opens later than the mark that ends the warm-up.
struct WindowTally {
  double begin_s = 0;
  double end_s = 0;
  Gauges at_begin;
  Gauges at_end;
  stats::Lateness lateness;
  IoFigures io;
  Bytes relation_bytes = 0;
  stats::ByActor<Bytes> relation_bytes_by{};
  // A sum, and how many parts it has.
  struct Mean {
    double sum = 0;
    double count = 0;
    void add(double value, double parts = 1) {
      sum += value;
      count += parts;
    }
    std::optional<double> value() const {
      return count > 0 ? std::optional(sum / count) : std::nullopt;
    }
  };
  Mean dirty;
  Mean device_read_ms;
  Mean device_write_ms;
  Mean page_read_ms;
  Bytes wal_bytes = 0;
  std::pair<FileId, Bytes> wal_end;

  void add(const trace::Event& event, const stats::Catalog& catalog) {
    const double time = to_seconds(event.time.time_since_epoch());
    if (time >= end_s) return;
    if (event.op == trace::Op::sample) {
      at_end = *event.gauges;
      if (time < begin_s) at_begin = at_end;
    }
    if (time < begin_s) return;
    lateness.add(event.outcome);
    io.add(event, catalog);
    if (event.op == trace::Op::write &&
        catalog.file(event.file).info.kind == postgres::FileKind::relation) {
      relation_bytes += event.length;
      relation_bytes_by[catalog.actor(event)] += event.length;
    }
    const double took_ms = 1e3 * to_seconds(event.outcome.duration);
    if (event.op == trace::Op::sample) dirty.add(static_cast<double>(at_end.dirty));
    if (event.op == trace::Op::device_read) device_read_ms.add(took_ms);
    if (event.op == trace::Op::device_write || event.op == trace::Op::device_flush)
      device_write_ms.add(took_ms);
    if (event.op == trace::Op::read &&
        catalog.file(event.file).info.kind == postgres::FileKind::relation)
      page_read_ms.add(took_ms, static_cast<double>(event.length) / (8 * kKiB));
    if (event.op == trace::Op::write) follow_wal(event, catalog.file(event.file));
  }

  // A page that is written again counts once, and the zeros of a new segment not at all.
  void follow_wal(const trace::Event& event, const stats::Catalog::File& file) {
    if (file.info.kind != postgres::FileKind::wal ||
        file.path.find("xlogtemp") != std::string::npos)
      return;
    const Bytes end = event.offset + event.length;
    const bool goes_on = wal_end.first == event.file && wal_end.second <= end;
    wal_bytes += goes_on ? end - wal_end.second : event.length;
    wal_end = {event.file, end};
  }
};

// Which commands and actions touched the mount, by themselves or through the server. A call counts
// for those under way if it is the first of a client's process, since pgbench's go on all the time.
// Under a real filesystem the mount cannot tell whose a call is, so there any counts.
class TaskTally {
 public:
  explicit TaskTally(const RunSpec& spec) : spec_(spec) {}

  void add(const trace::Event& event, const stats::Catalog& catalog) {
    if (event.op == trace::Op::mark) return follow(event.text);
    if (event.file == 0 || event.process == 0 || trace::is_request(event.op)) return;
    const stats::Catalog::Process& process = catalog.process(event.process);
    const bool client = process.role == postgres::Role::backend ||
                        process.role == postgres::Role::other ||
                        process.title.find("walsender") != std::string::npos;
    if (client && (clients_.insert(event.process).second || spec_.stack != Stack::model))
      touched_.insert(under_way_.begin(), under_way_.end());
  }

  void describe(stats::RunResult& result) const {
    const auto add = [&](const TaskSpec& task) {
      if (touched_.contains(&task)) return;
      result.off_mount[task.duration_figure()] = task.name;
      for (const auto& figure : task.figures) result.off_mount[figure.first] = task.name;
    };
    for (const TaskSpec& command : spec_.commands) add(command);
    for (const ActionSpec& action : spec_.actions) add(action.task);
    if (spec_.measure.until_commands_end() && touched_.empty() && !spec_.commands.empty())
      result.off_mount["measured_s"] = spec_.commands.front().name;
  }

 private:
  void follow(std::string_view mark) {
    for (const TaskSpec& command : spec_.commands) {
      if (mark == "warm-up begins") under_way_.insert(&command);
    }
    for (const ActionSpec& action : spec_.actions) {
      if (mark == action.task.name + " begins") under_way_.insert(&action.task);
      if (mark == action.task.name + " ends") under_way_.erase(&action.task);
    }
  }

  const RunSpec& spec_;
  std::set<ProcessId> clients_;
  std::set<const TaskSpec*> under_way_;
  std::set<const TaskSpec*> touched_;
};

void add_trace(const RunSpec& spec, stats::RunResult& result) {
  WindowTally tally{result.begin_s, result.end_s};
  TaskTally tasks(spec);
  const stats::Summary summary =
      stats::summarize(result.trace(), {.from_mark = kWarmedUpMark, .to_mark = kMeasuredMark},
                       [&](const trace::Event& event, const stats::Summarizer& summarizer) {
                         tally.add(event, summarizer.catalog());
                         tasks.add(event, summarizer.catalog());
                       });
  tasks.describe(result);
  const auto keep = [&result](const char* name, std::optional<double> value) {
    if (value) result.figures[name] = *value;
  };
  keep("ascending_share", summary.checkpoint_order().ascending_share());
  keep("adjacent_share", summary.checkpoint_order().adjacent_share());
  const auto write_share = [&](stats::Actor actor) {
    return stats::share(tally.relation_bytes_by[actor], tally.relation_bytes);
  };
  keep("checkpointer_write_share", write_share(stats::Actor::checkpointer));
  keep("backend_write_share", write_share(stats::Actor::backends));
  keep("relation_write_bytes", tally.relation_bytes);
  if (tally.wal_end.first != 0) keep("wal_bytes", tally.wal_bytes);
  keep("late_share", tally.lateness.late_share());
  keep("lost_events", summary.lost_events);
  keep("shim_missing", summary.shim_missing ? 1 : 0);
  tally.io.describe(spec, result);
  const bool sees_reads = spec.clock == ClockKind::virtual_time || spec.machine.cache.size != 0;
  if (sees_reads && spec.has_server() && spec.stack == Stack::model) {
    keep("server_read_bytes", tally.page_read_ms.count * 8 * kKiB);
    keep("server_read_mean_ms", tally.page_read_ms.value());
  }
  if (!spec.modelled()) return;
  keep("dirty_bytes", tally.dirty.value());
  keep("device_read_wait_ms", tally.device_read_ms.value());
  keep("device_write_wait_ms", tally.device_write_ms.value());
  const double length = result.end_s - result.begin_s;
  keep("device_busy_share", to_seconds(tally.at_end.busy - tally.at_begin.busy) / length);
  keep("other_devices_busy_share",
       to_seconds(tally.at_end.others_busy - tally.at_begin.others_busy) / length);
}

}  // namespace

void add_figures(const RunSpec& spec, const Window& window, stats::RunResult& result) {
  const double trace_start =
      to_seconds(Duration(trace::Reader(result.trace()).header().started_unix_ns));
  assert(window.begin < window.end);
  result.begin_s = window.begin - trace_start;
  result.end_s = window.end - trace_start;
  result.figures["cpu_busy_share"] = window.cpu_busy_share;
  result.figures["cpu_saturated_share"] = window.cpu_saturated_share;
  result.figures.insert(window.figures.begin(), window.figures.end());
  if (!spec.groups.empty()) add_transactions(spec, window, result);
  add_checkpoints(window, trace_start, result);
  add_trace(spec, result);
}

void add_clock_figures(const ClockAccount& account, stats::RunResult& result) {
  result.figures["clock_audits"] = account.audits;
  result.figures["clock_late_waits"] = account.late_waits;
  result.figures["clock_outside_calls"] = account.outside_calls;
  result.figures["clock_unseen_s"] = to_seconds(account.unseen_waits);
}

}  // namespace orderfs::lab
