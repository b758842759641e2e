// What happened when, in a bounded number of equal bins. Neighbouring bins are joined as the trace
// turns out longer.
#pragma once

#include <vector>

#include "stats/analysis/actor.h"
#include "trace/event.h"

namespace orderfs::stats::report {

class TimeBins {
 public:
  struct Bin {
    double seconds = 0;         // what it covers, once closed; the last bin is not `width` long
    ByActor<double> written{};  // bytes
    ByActor<double> busy{};     // seconds of the data device
    double others_busy = 0;
    // Integrals over the bin: the gauge times seconds.
    double dirty = 0;
    double writeback = 0;
    double controller = 0;
    double queued = 0;
    // Syncs count where they end, as transactions do.
    double wal_flushes = 0;
    double longest_wal_flush = 0;  // in seconds
    double longest_sync = 0;       // of the others

    Bin& operator+=(const Bin& other);
  };

  // Leaves out what lies outside [begin, end]; `end` may be Time::max().
  TimeBins(Time begin, Time end, std::size_t most_bins);

  void add(const trace::Event& event, Actor actor);
  // After the last event. There is at least one bin then.
  void close(Time end);

  Time begin() const { return begin_; }
  Duration width() const { return width_; }
  const std::vector<Bin>& bins() const { return bins_; }

 private:
  Bin& bin_at(Time time);
  // Calls `add(bin, seconds)` with each bin's part of the stretch.
  template <typename Add>
  void spread(Time from, Time to, Add add);
  void hold_gauges_until(Time time);

  Time begin_;
  Time end_;
  std::size_t most_bins_;
  Duration width_;
  std::vector<Bin> bins_;
  Gauges gauges_;
  Time gauges_since_;
};

}  // namespace orderfs::stats::report
