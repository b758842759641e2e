// Commit flushes, data syncs and device requests, from the events of the measured window.
#pragma once

#include "lab/spec/spec.h"
#include "lab/workload/latencies.h"
#include "stats/analysis/catalog.h"
#include "stats/results/results.h"
#include "trace/event.h"

namespace orderfs::lab {

class IoFigures {
 public:
  void add(const trace::Event& event, const stats::Catalog& catalog);

  // Adds to the named figures. `result` has its window and its TPS.
  void describe(const RunSpec& spec, stats::RunResult& result) const;

 private:
  Latencies commits_;
  Latencies data_syncs_;
  double reads_ = 0;
  double writes_ = 0;
  double flushes_ = 0;
  double read_bytes_ = 0;
  double written_bytes_ = 0;
};

}  // namespace orderfs::lab
