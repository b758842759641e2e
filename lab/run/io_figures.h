// A run's figures of calls and requests, from the events of its measured window.
#pragma once

#include "base/histogram.h"
#include "lab/spec/spec.h"
#include "stats/analysis/catalog.h"
#include "stats/analysis/device_work.h"
#include "stats/analysis/lateness.h"
#include "stats/results/results.h"

namespace orderfs::lab {

class IoFigures {
 public:
  void add(const trace::Event& event, const stats::Catalog& catalog);

  // `result` has its window and its TPS.
  void describe(const RunSpec& spec, stats::RunResult& result) const;

 private:
  void follow_wal(const trace::Event& write, const std::string& path);

  stats::Lateness lateness_;
  Histogram commits_ = Histogram::fine();
  Histogram data_syncs_;
  stats::DeviceWork device_;
  Duration device_reading_{};
  Duration device_writing_{};
  Duration server_reading_{};
  Bytes server_read_ = 0;
  Bytes written_ = 0;  // to tables and indexes
  stats::ByActor<Bytes> written_by_{};
  Bytes wal_ = 0;
  std::pair<FileId, Bytes> wal_end_;
  double dirty_ = 0;  // summed over the samples
  int samples_ = 0;
};

}  // namespace orderfs::lab
