// Finds the periods in which clients waited far longer than usual.
#include <algorithm>

#include "stats/explain/finding.h"

namespace orderfs::stats::explain {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestLull = 1s;   // within one stall
constexpr Duration kPlainStall = 50ms;  // a busy host alone holds a call for tens of milliseconds
constexpr Duration kFeltWait = 100ms;   // a person notices it
constexpr Duration kShortestSilence = 500ms;
// A flush holds up all the clients. Any other wait holds up one, so a stall takes this much of it.
constexpr Duration kLeastWaiting = 250ms;

bool is_flush(WaitKind kind) { return kind == WaitKind::commit || kind == WaitKind::sync; }

Duration overlap(const TimeRange& one, const TimeRange& other) {
  return std::max(Duration(), std::min(one.to, other.to) - std::max(one.from, other.from));
}

// A short wait must be `factor` times the usual one to matter. A wait that is felt needs only five.
Duration far_beyond(Duration usual, int factor) {
  return std::clamp(kFeltWait, 5 * usual, factor * usual);
}

// The seconds that `waits`, of one kind and in so much `time`, would usually have taken.
double usual_seconds(const Timeline& timeline, const Waits& waits, Duration time) {
  const Timeline::Usual& usual = timeline.usual(waits.worst.kind);
  return is_flush(waits.worst.kind)
             ? to_seconds(usual.each.permille(500)) * static_cast<double>(waits.count)
             : to_seconds(usual.total_of_second.permille(500)) * to_seconds(time);
}

// Without the transactions' times, calls that fill a slice and are all slower stand in for them.
bool is_crowded(const Timeline& timeline, const Slice& slice, const Waits& waits) {
  const bool flushes = is_flush(waits.worst.kind);
  return waits.worst.kind < WaitKind::transaction &&
         timeline.usual(WaitKind::transaction).each.count() == 0 &&
         waits.total >= slice.length() / (flushes ? 2 : 1) &&
         (!flushes || waits.worst.length() >= kShortestStall / 2) &&
         to_seconds(waits.total) >= 8 * usual_seconds(timeline, waits, slice.length());
}

// No call stands out, but some that are each somewhat slower also add up to a stall.
void find_slower_calls(const Timeline& timeline, Period& period) {
  const Wait& worst = period.worst;
  period.call.reset();
  period.held = {worst};
  double most = to_seconds(worst.length()) / 4;
  for (const WaitKind kind : {WaitKind::commit, WaitKind::sync, WaitKind::read, WaitKind::write}) {
    Waits waits;
    for (const Slice& slice : timeline.slices().during({worst.from - kSliceWidth / 2, worst.to}))
      waits += slice.waits[kind];
    const double all =
        to_seconds(waits.total) - 2 * usual_seconds(timeline, waits, worst.length() + kSliceWidth);
    const double extra = std::max(all, to_seconds(overlap(waits.worst, worst)));
    if (extra < most) continue;
    most = extra;
    period.call = waits.worst;
    period.only_commits = kind == WaitKind::commit;
  }
  period.by_host = period.call && period.call->by_host;
}

// `slow` are one slice's waits of one kind each, by the start of their worst.
Period period_of(const Timeline& timeline, TimeRange range, std::span<const Waits* const> slow) {
  Period period{range, slow.front()->worst};
  const auto rank = [&](const Wait& wait) {
    return std::tuple(wait.to > timeline.window().from, wait.kind == WaitKind::transaction,
                      wait.length());
  };
  double by_host = 0;  // less the others
  for (const Waits* waits : slow) {
    const Wait& wait = waits->worst;
    if (rank(wait) > rank(period.worst)) period.worst = wait;
    if (wait.kind >= WaitKind::transaction) continue;
    if (!period.call || wait.length() > period.call->length()) period.call = wait;
    const Time to = std::max(wait.to, wait.from + std::min(waits->total, kSliceWidth));
    if (period.held.empty() || period.held.back().to < wait.from) period.held.push_back(wait);
    period.held.back().to = std::max(period.held.back().to, to);
    period.only_commits &= wait.kind == WaitKind::commit;
    period.throttled |= wait.stage == Stage::throttle;
    by_host += wait.by_host ? to_seconds(wait.length()) : -to_seconds(wait.length());
  }
  period.by_host = by_host > 0;
  Duration accounted{};
  for (const TimeRange& held : period.held) accounted += overlap(held, period.worst);
  if (accounted < period.worst.length() / 4) find_slower_calls(timeline, period);
  for (const Slice& slice :
       timeline.slices().during({range.from - kLeadUp, period.held.back().to})) {
    period.checkpoint = slice.checkpoint;
  }
  for (const TimeRange& held : period.held) period.held_time += held.length();
  return period;
}

bool held_up_clients(const Timeline& timeline, const Period& period) {
  const Wait& worst = period.worst;
  bool clients = period.to + kLongestLull >= timeline.window().to;
  Waits transactions;
  Waits own;
  for (const Slice& slice : timeline.slices().during({period.from, period.to + kLongestLull})) {
    clients |= slice.has_clients && slice.to > worst.from;
    transactions += slice.waits[WaitKind::transaction];
    if (slice.from <= period.to) own += slice.waits[worst.kind];
  }
  if (transactions.count != 0 && transactions.worst.length() < worst.length() / 2) return false;
  if (worst.delay() < stall_threshold(timeline, worst.kind)) {
    return clients && period.held_time >= std::max(kLeastWaiting, period.length() / 2);
  }
  return clients && (own.total >= kLeastWaiting || (period.call && is_flush(period.call->kind)));
}

}  // namespace

Duration stall_threshold(const Timeline& timeline, WaitKind kind) {
  const Timeline::Usual& usual = timeline.usual(kind);
  const Duration median = std::min<Duration>(usual.each.permille(500), 1h);
  // What nearly every second has is the load's ordinary tail.
  const Duration tail = std::min<Duration>(usual.worst_of_second.permille(100), 1h);
  Duration least =
      timeline.virtual_time() ? std::clamp(50 * median, kShortestStall, kPlainStall) : kPlainStall;
  if (kind == WaitKind::silence) {
    const bool steady = usual.each.count() >= 100 && median < 100ms;
    if (!steady || timeline.usual(WaitKind::transaction).each.count() != 0) return Duration::max();
    least = kShortestSilence;
  }
  // A program that has a WAL does not wait for its other syncs in order to commit.
  if (kind == WaitKind::sync && timeline.usual(WaitKind::commit).under_way) return Duration::max();
  if (kind != WaitKind::transaction) return std::max({least, far_beyond(median, 12), 4 * tail});
  // It is several waits, so it varies less than one does. Its script may sleep, which is no wait.
  const Duration commit = timeline.usual(WaitKind::commit).each.permille(500);
  const Duration waiting = std::clamp(median - usual.each.permille(0) + commit, Duration(), median);
  return std::max({least, far_beyond(waiting, 10), 4 * tail});
}

std::vector<Period> find_periods(const Timeline& timeline) {
  std::vector<const Waits*> slow;
  for (const WaitKind kind : kWaitKinds) {
    const Duration threshold = stall_threshold(timeline, kind);
    for (const Slice& slice : timeline.slices().all()) {
      const Waits& waits = slice.waits[kind];
      if (waits.worst.delay() >= threshold ||
          (threshold != Duration::max() && is_crowded(timeline, slice, waits)))
        slow.push_back(&waits);
    }
  }
  std::ranges::stable_sort(slow, {}, [](const Waits* waits) { return waits->worst.from; });
  std::vector<Period> periods;
  for (auto first = slow.begin(), last = first; first != slow.end(); first = last) {
    TimeRange range = (*first)->worst;
    for (; last != slow.end() && (*last)->worst.from <= range.to + kLongestLull; ++last) {
      range.to = std::max(range.to, (*last)->worst.to);
    }
    const Period period = period_of(timeline, range, {first, last});
    if (range.to > timeline.window().from && held_up_clients(timeline, period))
      periods.push_back(period);
  }
  return periods;
}

}  // namespace orderfs::stats::explain
