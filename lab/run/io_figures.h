// Commit flushes, data syncs and device requests, from the events of the measured window.
#pragma once

#include "base/histogram.h"
#include "lab/spec/spec.h"
#include "stats/analysis/catalog.h"
#include "stats/analysis/device_work.h"
#include "stats/results/results.h"
#include "trace/event.h"

namespace orderfs::lab {

class IoFigures {
 public:
  void add(const trace::Event& event, const stats::Catalog& catalog);

  // Adds to the named figures. `result` has its window and its TPS.
  void describe(const RunSpec& spec, stats::RunResult& result) const;

 private:
  Histogram commits_ = Histogram::fine();
  Histogram data_syncs_;
  stats::DeviceWork device_;
};

}  // namespace orderfs::lab
