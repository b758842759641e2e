#include "stats/report/time_bins.h"

#include <algorithm>

namespace orderfs::stats::report {
namespace {

constexpr Duration kNarrowestBin = std::chrono::microseconds(100);

}  // namespace

TimeBins::Bin& TimeBins::Bin::operator+=(const Bin& other) {
  for (const Actor actor : kActors) {
    written[actor] += other.written[actor];
    busy[actor] += other.busy[actor];
  }
  seconds += other.seconds;
  others_busy += other.others_busy;
  dirty += other.dirty;
  writeback += other.writeback;
  controller += other.controller;
  queued += other.queued;
  wal_flushes += other.wal_flushes;
  longest_wal_flush = std::max(longest_wal_flush, other.longest_wal_flush);
  longest_sync = std::max(longest_sync, other.longest_sync);
  return *this;
}

TimeBins::TimeBins(Time begin, Time end, std::size_t most_bins)
    : begin_(begin), end_(end), most_bins_(most_bins), width_(kNarrowestBin) {
  if (end == Time::max()) return;
  width_ = std::max(width_, (end - begin) / static_cast<std::int64_t>(most_bins) + Duration(1));
}

TimeBins::Bin& TimeBins::bin_at(Time time) {
  while (static_cast<std::size_t>((time - begin_) / width_) >= most_bins_) {
    std::vector<Bin> joined((bins_.size() + 1) / 2);
    for (std::size_t i = 0; i < bins_.size(); ++i) joined[i / 2] += bins_[i];
    bins_ = std::move(joined);
    width_ *= 2;
  }
  const std::size_t index = (time - begin_) / width_;
  if (index >= bins_.size()) bins_.resize(index + 1);
  return bins_[index];
}

template <typename Add>
void TimeBins::spread(Time from, Time to, Add add) {
  from = std::max(from, begin_);
  to = std::min(to, end_);
  if (from >= to) return;
  bin_at(to);  // joins bins now, so that their width stays the same in the loop
  for (std::int64_t index = (from - begin_) / width_; from < to; ++index) {
    const Time stop = std::min(to, begin_ + width_ * (index + 1));
    add(bins_[index], to_seconds(stop - from));
    from = stop;
  }
}

void TimeBins::add(const trace::Event& event, Actor actor) {
  const Time done = event.time + event.outcome.duration;
  if (trace::is_request(event.op)) {
    // A request may wait inside the device first, so its service time is the end of its duration.
    spread(done - event.outcome.service, done, [&](Bin& bin, double seconds) {
      (event.device == 0 ? bin.busy[actor] : bin.others_busy) += seconds;
    });
  } else if (event.op == trace::Op::sample) {
    hold_gauges_until(event.time);
    gauges_ = *event.gauges;
  }
  if (event.outcome.error != 0) return;
  if (event.op == trace::Op::write && event.time >= begin_ && event.time <= end_) {
    bin_at(event.time).written[actor] += event.length;
  }
  if (trace::makes_durable(event) && done >= begin_ && done <= end_) {
    Bin& bin = bin_at(done);
    double& longest = actor == Actor::wal ? bin.longest_wal_flush : bin.longest_sync;
    longest = std::max(longest, to_seconds(event.outcome.duration));
    if (actor == Actor::wal) ++bin.wal_flushes;
  }
}

void TimeBins::hold_gauges_until(Time time) {
  spread(gauges_since_, time, [this](Bin& bin, double seconds) {
    bin.dirty += gauges_.dirty * seconds;
    bin.writeback += gauges_.writeback * seconds;
    bin.controller += gauges_.controller * seconds;
    bin.queued += gauges_.queued * seconds;
  });
  gauges_since_ = time;
}

void TimeBins::close(Time end) {
  hold_gauges_until(end);
  end = std::clamp(end, begin_, end_);
  bin_at(end);
  for (Bin& bin : bins_) bin.seconds = to_seconds(width_);
  const Duration rest = end - begin_ - width_ * (std::ssize(bins_) - 1);
  if (bins_.size() == 1 || rest < Duration::zero()) return;
  bins_.back().seconds = to_seconds(rest);
  if (2 * rest >= width_) return;
  // A rate over so short a last bin would show as a spike, so it joins the one before.
  bins_[bins_.size() - 2] += bins_.back();
  bins_.pop_back();
}

}  // namespace orderfs::stats::report
