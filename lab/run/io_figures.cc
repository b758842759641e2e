#include "lab/run/io_figures.h"

#include "lab/run/load_figures.h"

namespace orderfs::lab {

void IoFigures::add(const trace::Event& event, const stats::Catalog& catalog) {
  using enum trace::Op;
  const Duration took = event.outcome.duration;
  lateness_.add(event.outcome);
  device_ += stats::DeviceWork::of(event);
  if (event.op == device_read) device_reading_ += took;
  if (event.op == device_write || event.op == device_flush) device_writing_ += took;
  if (event.op == sample) {
    dirty_ += static_cast<double>(event.gauges->dirty);
    ++samples_;
  }
  if (event.file == 0 || trace::is_request(event.op)) return;
  const stats::Catalog::File& touched = catalog.file(event.file);
  // A commit waits for its own flush, or for one that another backend or the WAL writer makes.
  const postgres::Role role = catalog.process(event.process).role;
  if (catalog.flushes_wal(event) &&
      (role == postgres::Role::backend || role == postgres::Role::wal_writer))
    commits_.add(took);
  if (event.op == write && touched.info.kind == postgres::FileKind::wal)
    follow_wal(event, touched.path);
  if (touched.info.kind != postgres::FileKind::relation) return;
  if (trace::makes_durable(event)) data_syncs_.add(took);
  if (event.op == write) {
    written_ += event.length;
    written_by_[catalog.actor(event)] += event.length;
  } else if (event.op == read) {
    server_read_ += event.length;
    server_reading_ += took;
  }
}

// A page that is written again counts once, and the zeros of a new segment not at all.
void IoFigures::follow_wal(const trace::Event& write, const std::string& path) {
  if (path.find("xlogtemp") != std::string::npos) return;
  const Bytes end = write.offset + write.length;
  const bool goes_on = wal_end_.first == write.file && wal_end_.second <= end;
  wal_ += goes_on ? end - wal_end_.second : write.length;
  wal_end_ = {write.file, end};
}

void IoFigures::describe(const RunSpec& spec, stats::RunResult& result) const {
  const auto keep = [&](const std::string& name, std::optional<double> value) {
    if (value) result.figures.try_emplace(name, *value);
  };
  const auto keep_mean = [&](const char* name, double sum, double count) {
    if (count > 0) keep(name, sum / count);
  };
  keep("late_share", lateness_.late_share());
  keep("relation_write_bytes", written_);
  keep_mean("checkpointer_write_share", written_by_[stats::Actor::checkpointer], written_);
  keep_mean("backend_write_share", written_by_[stats::Actor::backends], written_);
  if (wal_end_.first != 0) keep("wal_bytes", wal_);
  // Under a real filesystem, the mount sees none of the server's files.
  if (spec.stack == Stack::model && spec.has_server()) {
    keep("sync_total_s", to_seconds(data_syncs_.total()));
    keep("sync_max_ms", to_milliseconds(data_syncs_.max()));
    // Otherwise the host's kernel serves the reads.
    if (spec.clock == ClockKind::virtual_time || spec.machine.cache.size != 0) {
      keep("server_read_bytes", server_read_);
      keep_mean("server_read_mean_ms", to_milliseconds(server_reading_) * 8 * kKiB, server_read_);
    }
  }
  if (commits_.count() > 0) {
    keep("commit_mean_ms", to_milliseconds(commits_.mean()));
    keep("commit_max_ms", to_milliseconds(commits_.max()));
    for (const int permille : wanted_permilles(spec, "commit", {500, 990, 999})) {
      keep(percentile_name("commit", permille), to_milliseconds(commits_.permille(permille)));
    }
  }
  if (spec.machine.passthrough()) return;
  keep("device_bytes", device_.bytes());
  keep("device_read_bytes", device_.read_bytes);
  keep("device_write_bytes", device_.written_bytes);
  keep("device_requests", device_.requests());
  keep("device_reads", device_.reads);
  keep("device_writes", device_.writes);
  keep("device_flushes", device_.flushes);
  keep_mean("device_read_wait_ms", to_milliseconds(device_reading_), device_.reads);
  keep_mean("device_write_wait_ms", to_milliseconds(device_writing_),
            device_.writes + device_.flushes);
  keep_mean("dirty_bytes", dirty_, samples_);
  const double transactions = result.figure("tps") * (result.end_s - result.begin_s);
  keep_mean("device_bytes_per_transaction", device_.bytes(), transactions);
  keep_mean("device_requests_per_transaction", device_.requests(), transactions);
}

}  // namespace orderfs::lab
