// Throughput and latency in a window, from pgbench's per-transaction logs. Memory grows with the
// number of bins and not with the number of transactions.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/histogram.h"
#include "lab/spec/spec.h"
#include "stats/results/results.h"

namespace orderfs::lab {

// A transaction belongs to the moment at which it ended.
class Transactions {
 public:
  // The window, in Unix seconds.
  Transactions(double begin, double end, std::vector<Duration> bin_widths);

  // A log of `group`. Its think time is part of each logged latency, and is taken off. Throws
  // Error.
  void read_log(const std::filesystem::path& path, const ClientGroup& group);

  double tps() const { return static_cast<double>(latencies_.count()) / (end_ - begin_); }
  // Those that met a serialization failure or a deadlock. They count for nothing else.
  std::uint64_t failed() const { return failed_; }
  const Histogram& latencies() const { return latencies_; }
  // The whole bins of the `index`th width, from 0 at the window's start.
  stats::TransactionBins bins(std::size_t index) const;
  // The longest time in which none ended. It is exact if it is over a 100,000th of the window.
  double longest_stall_ms() const;

  // Of the groups with a rate, whose transactions start on a schedule.
  struct Schedule {
    std::uint64_t made = 0;  // failed ones too
    double latency_ms = 0;   // in all
    double backlog_ms = 0;   // the part of that before they started
    // The least backlog of any that ended in the window's last tenth.
    std::optional<double> behind_s;
  };
  const Schedule& schedule() const { return schedule_; }

  // Of the groups with a latency limit.
  struct Limited {
    std::uint64_t due = 0;
    std::uint64_t skipped = 0;  // so far behind their schedule that pgbench never sent them
    std::uint64_t over = 0;     // sent, and slower than the limit
  };
  const Limited& limited() const { return limited_; }

 private:
  struct Bin {
    std::uint64_t count = 0;
    double total_us = 0;
    std::int64_t max_us = 0;
  };
  // The first and the last end in one stretch of the window.
  struct Ends {
    double first = 0;
    double last = 0;
  };

  void add(double ended, Duration latency);
  void add_scheduled(double ended, Duration latency, Duration backlog);

  double begin_;
  double end_;
  std::vector<Duration> widths_;
  std::vector<std::vector<Bin>> bins_;  // for each width
  std::vector<std::optional<Ends>> ends_;
  std::uint64_t failed_ = 0;
  Histogram latencies_ = Histogram::fine();
  Schedule schedule_;
  Limited limited_;
};

}  // namespace orderfs::lab
