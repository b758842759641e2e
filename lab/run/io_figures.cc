#include "lab/run/io_figures.h"

#include "lab/run/load_figures.h"

namespace orderfs::lab {

void IoFigures::add(const trace::Event& event, const stats::Catalog& catalog) {
  // A destage moves bytes that a write has already brought to the controller.
  if (event.op == trace::Op::device_read) {
    ++reads_;
    read_bytes_ += static_cast<double>(event.length);
  } else if (event.op == trace::Op::device_write) {
    ++writes_;
    written_bytes_ += static_cast<double>(event.length);
  } else if (event.op == trace::Op::device_flush) {
    ++flushes_;
  } else if (trace::makes_durable(event)) {
    using postgres::Role;
    const postgres::FileKind kind = catalog.file(event.file).info.kind;
    const Role role = catalog.process(event.process).role;
    // A commit waits for its own flush, or for one that another backend or the WAL writer makes.
    if (kind == postgres::FileKind::wal && (role == Role::backend || role == Role::wal_writer)) {
      commits_.add(event.outcome.duration);
    } else if (kind == postgres::FileKind::relation) {
      data_syncs_.add(event.outcome.duration);
    }
  }
}

void IoFigures::describe(const RunSpec& spec, stats::RunResult& result) const {
  std::map<std::string, double> figures;
  if (spec.stack ==
      Stack::model) {  // under a real filesystem, the mount sees none of the server's files
    figures = {{"sync_total_s", data_syncs_.total_ms() / 1e3},
               {"sync_max_ms", data_syncs_.max_ms()}};
  }
  if (commits_.count() > 0) {
    figures["commit_mean_ms"] = commits_.mean_ms();
    figures["commit_max_ms"] = commits_.max_ms();
    for (const int permille : wanted_permilles(spec, "commit", {500, 990, 999})) {
      figures[percentile_name("commit", permille)] = commits_.permille_ms(permille);
    }
  }
  if (!spec.machine.passthrough()) {
    const double bytes = read_bytes_ + written_bytes_;
    const double requests = reads_ + writes_ + flushes_;
    figures.insert({{"device_bytes", bytes},
                    {"device_read_bytes", read_bytes_},
                    {"device_write_bytes", written_bytes_},
                    {"device_requests", requests},
                    {"device_reads", reads_},
                    {"device_writes", writes_},
                    {"device_flushes", flushes_}});
    if (const double transactions = result.figure("tps") * (result.end_s - result.begin_s);
        transactions > 0) {
      figures["device_bytes_per_transaction"] = bytes / transactions;
      figures["device_requests_per_transaction"] = requests / transactions;
    }
  }
  result.figures.merge(figures);
}

}  // namespace orderfs::lab
