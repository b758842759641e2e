#include "stats/explain/periods.h"

#include <algorithm>

namespace orderfs::stats::explain {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestLull = 1s;   // within one stall
constexpr Duration kPlainStall = 50ms;  // a busy host alone holds a call for tens of milliseconds
constexpr Duration kShortestSilence = 500ms;
// A slow read or write holds up one client, and not all of them, so a stall takes this much of it.
constexpr Duration kLeastTransferTime = 250ms;

Duration length_within(const TimeRange& one, const TimeRange& other) {
  return std::max(Duration(), std::min(one.to, other.to) - std::max(one.from, other.from));
}

// Adds a range that begins no sooner than the others.
void extend(std::vector<TimeRange>& ranges, const TimeRange& range) {
  if (ranges.empty() || ranges.back().to < range.from) return ranges.push_back(range);
  ranges.back().to = std::max(ranges.back().to, range.to);
}

// The worst wait of a slice, and the time of all the waits of its kind there.
struct SlowWait : Wait {
  Duration total{};
};

class PeriodFinder {
 public:
  PeriodFinder(const Timeline& timeline) : timeline_(timeline) {
    for (std::size_t i = 0; i < kWaitKinds; ++i) {
      thresholds_.at(i) = stall_threshold(timeline, WaitKind(i));
    }
    for (const WaitKind kind :
         {WaitKind::transaction, WaitKind::commit, WaitKind::sync, WaitKind::read}) {
      if (!under_way_) under_way_ = timeline.usual(kind).under_way;
    }
  }

  std::vector<Period> find() const {
    std::vector<SlowWait> slow;
    for (const Slice& slice : timeline_.slices().all()) {
      for (const Waits& waits : slice.waits) {
        if (waits.worst.delay() >= thresholds_[waits.worst.kind])
          slow.push_back({waits.worst, waits.total});
      }
    }
    std::ranges::stable_sort(slow, {}, &Wait::from);
    std::vector<Period> periods;
    for (auto first = slow.begin(), last = first; first != slow.end(); first = last) {
      Time to = first->to;
      for (; last != slow.end() && last->from <= to + kLongestLull; ++last)
        to = std::max(to, last->to);
      const Period period = period_of({first->from, to}, {first, last});
      if (held_up_clients(period)) periods.push_back(period);
    }
    return periods;
  }

 private:
  Period period_of(TimeRange range, std::span<const SlowWait> slow) const {
    Period period{range};
    period.at_start = range.from <= under_way_.value_or(Time());
    period.worst = *std::ranges::max_element(slow, {}, [](const Wait& wait) {
      return std::pair(wait.kind == WaitKind::transaction, wait.length());
    });
    period.start_up = under_way_ && period.worst.from <= *under_way_;
    Duration by_host{};
    Duration of_calls{};
    for (const SlowWait& wait : slow) {
      if (wait.kind >= WaitKind::transaction) continue;
      if (!period.call || wait.length() > period.call->length()) period.call = wait;
      extend(period.held,
             {wait.from, std::max(wait.to, wait.from + std::min<Duration>(wait.total, 100ms))});
      add_time(of_calls, wait.length());
      if (wait.by_host) add_time(by_host, wait.length());
    }
    period.by_host = by_host > of_calls / 2;
    Duration accounted{};
    for (const TimeRange& held : period.held) accounted += length_within(held, period.worst);
    if (accounted < period.worst.length() / 4) find_slower_calls(period);
    for (const TimeRange& held : period.held) period.held_time += held.length();
    return period;
  }

  // No call stands out, but many that are each somewhat slower also add up to a stall.
  void find_slower_calls(Period& period) const {
    period.call.reset();
    period.held = {period.worst};
    Duration most = period.worst.length() / 4;
    for (const WaitKind kind : kCallKinds) {
      const Timeline::Usual& usual = timeline_.usual(kind);
      double extra = 0;
      Wait worst;
      for (const Slice& slice : timeline_.slices().during(period.worst)) {
        const Waits& waits = slice.waits[kind];
        const double expected =
            kind == WaitKind::commit || kind == WaitKind::sync
                ? to_seconds(usual.each.permille(500)) * static_cast<double>(waits.count)
                : to_seconds(usual.total_of_second.permille(500)) * to_seconds(slice.length());
        extra += to_seconds(waits.total) - 2 * expected;
        if (waits.worst.length() > worst.length()) worst = waits.worst;
      }
      if (extra < to_seconds(most)) continue;
      most = from_seconds(std::min(extra, 1e9));
      period.call = worst;
    }
    period.by_host = period.call && period.call->by_host;
  }

  bool held_up_clients(const Period& period) const {
    const Wait& worst = period.worst;
    bool clients = period.to + kLongestLull >= timeline_.window_end();
    std::uint64_t transactions = 0;
    Duration longest_transaction{};
    Duration total{};
    for (const Slice& slice : timeline_.slices().during({period.from, period.to + kLongestLull})) {
      clients = clients || (slice.has_clients && slice.to > worst.from);
      const Waits& ended = slice.waits[WaitKind::transaction];
      transactions += ended.count;
      longest_transaction = std::max(longest_transaction, ended.worst.length());
      if (slice.from < period.to) add_time(total, slice.waits[worst.kind].total);
    }
    if (transactions != 0 && longest_transaction < worst.length() / 2) return false;
    const bool transfer = worst.kind == WaitKind::read || worst.kind == WaitKind::write;
    return clients && (!transfer || total >= kLeastTransferTime);
  }

  const Timeline& timeline_;
  ByKind<Duration> thresholds_{};
  std::optional<Time> under_way_;
};

}  // namespace

Duration stall_threshold(const Timeline& timeline, WaitKind kind) {
  const Timeline::Usual& usual = timeline.usual(kind);
  const Duration median = std::min<Duration>(usual.each.permille(500), 1h);
  // What nearly every second has is the load's ordinary tail.
  const Duration tail = std::min<Duration>(usual.worst_of_second.permille(200), 1h);
  Duration least =
      timeline.virtual_time() ? std::clamp(100 * median, kShortestStall, kPlainStall) : kPlainStall;
  if (kind == WaitKind::silence) {
    const bool steady = usual.each.count() >= 100 && median < 100ms;
    if (!steady || timeline.usual(WaitKind::transaction).each.count() != 0) return Duration::max();
    least = kShortestSilence;
  }
  // A program that has a WAL does not wait for its other syncs in order to commit.
  if (kind == WaitKind::sync && timeline.usual(WaitKind::commit).under_way) return Duration::max();
  // A transaction is several waits, so it varies less than one does.
  const int factor = kind == WaitKind::transaction ? 10 : 20;
  return std::max({least, factor * median, 4 * tail});
}

std::vector<Period> find_periods(const Timeline& timeline) { return PeriodFinder(timeline).find(); }

}  // namespace orderfs::stats::explain
