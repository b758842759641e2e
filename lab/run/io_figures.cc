#include "lab/run/io_figures.h"

#include "lab/run/load_figures.h"

namespace orderfs::lab {

void IoFigures::add(const trace::Event& event, const stats::Catalog& catalog) {
  device_ += stats::DeviceWork::of(event);
  if (catalog.flushes_wal(event)) commits_.add(event.outcome.duration);
  if (trace::makes_durable(event) &&
      catalog.file(event.file).info.kind == postgres::FileKind::relation) {
    data_syncs_.add(event.outcome.duration);
  }
}

void IoFigures::describe(const RunSpec& spec, stats::RunResult& result) const {
  std::map<std::string, double> figures;
  if (spec.stack ==
      Stack::model) {  // under a real filesystem, the mount sees none of the server's files
    figures = {{"sync_total_s", to_seconds(data_syncs_.total())},
               {"sync_max_ms", to_milliseconds(data_syncs_.max())}};
  }
  if (commits_.count() > 0) {
    figures["commit_mean_ms"] = to_milliseconds(commits_.mean());
    figures["commit_max_ms"] = to_milliseconds(commits_.max());
    for (const int permille : wanted_permilles(spec, "commit", {500, 990, 999})) {
      figures[percentile_name("commit", permille)] = to_milliseconds(commits_.permille(permille));
    }
  }
  if (!spec.machine.passthrough()) {
    const double bytes = device_.bytes();
    const double requests = device_.requests();
    figures.insert({{"device_bytes", bytes},
                    {"device_read_bytes", device_.read_bytes},
                    {"device_write_bytes", device_.written_bytes},
                    {"device_requests", requests},
                    {"device_reads", device_.reads},
                    {"device_writes", device_.writes},
                    {"device_flushes", device_.flushes}});
    if (const double transactions = result.figure("tps") * (result.end_s - result.begin_s);
        transactions > 0) {
      figures["device_bytes_per_transaction"] = bytes / transactions;
      figures["device_requests_per_transaction"] = requests / transactions;
    }
  }
  result.figures.merge(figures);
}

}  // namespace orderfs::lab
