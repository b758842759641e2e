// Keeps the slowest syncs, and for each what its device completed while it waited. A reader gives
// a call's duration with its start, so it is known at once which syncs are worth watching.
#pragma once

#include <algorithm>
#include <vector>

#include "stats/analysis/ledger.h"
#include "stats/analysis/summary.h"

namespace orderfs::stats {

enum StallKind : std::uint8_t { kOtherSync, kWalFlush };

class StallFinder {
 public:
  bool wants(StallKind kind, Duration duration) const {
    return lists_[kind].size() < kKept || duration > lists_[kind].back().stall.duration;
  }

  // `file` is 0 for a sync of everything.
  void add_sync(StallKind kind, Stall stall, FileId file) {
    watch_until_ = std::max(watch_until_, stall.time + stall.duration);
    Watched watched{std::move(stall), file};
    for (const Request& request : in_flight_) watched.charge(request);

    std::vector<Watched>& kept = lists_[kind];
    const auto place = std::partition_point(kept.begin(), kept.end(), [&](const Watched& other) {
      return other.stall.duration >= watched.stall.duration;
    });
    kept.insert(place, std::move(watched));
    if (kept.size() > kKept) kept.pop_back();
  }

  void add_request(const trace::Event& event, Actor actor) {
    if ((event.flags & trace::kUnfinished) != 0) return;
    const Request request{event.time + event.outcome.duration, DeviceWork::of(event), actor,
                          event.device};
    if (event.time <= watch_until_) {
      for (std::vector<Watched>& kept : lists_) {
        for (Watched& watched : kept) watched.charge(request);
      }
    }
    if (in_flight_.size() >= prune_at_) {
      std::erase_if(in_flight_, [&](const Request& old) { return old.completed <= event.time; });
      if (in_flight_.size() > kMostInFlight) in_flight_.clear();
      prune_at_ = 2 * in_flight_.size() + 64;
    }
    in_flight_.push_back(request);
  }

  std::vector<Stall> slowest(StallKind kind, const Ledger& ledger) const {
    std::vector<Stall> stalls;
    for (const Watched& watched : lists_[kind]) {
      Stall& stall = stalls.emplace_back(watched.stall);
      const Ledger::Account* account = watched.file != 0 ? ledger.find(watched.file) : nullptr;
      for (std::size_t device = 0; device < watched.by_device.size(); ++device) {
        if (account != nullptr && account->device.value_or(device) != device) continue;
        for (const Actor actor : kActors) stall.shares[actor] += watched.by_device[device][actor];
      }
    }
    return stalls;
  }

 private:
  static constexpr std::size_t kKept = 10;
  static constexpr std::size_t kMostInFlight = 1 << 16;  // far more than any queue issues at once

  struct Request {
    Time completed;
    DeviceWork work;
    Actor actor;
    std::uint8_t device;
  };
  struct Watched {
    Stall stall;
    FileId file = 0;
    // Which device the file is on may not be known until its first request, during the wait.
    std::vector<ByActor<DeviceWork>> by_device;

    void charge(const Request& request) {
      if (request.completed <= stall.time || request.completed > stall.time + stall.duration)
        return;
      if (request.device >= by_device.size()) by_device.resize(request.device + 1);
      DeviceWork work = request.work;
      work.busy = std::min(work.busy, request.completed - stall.time);
      by_device[request.device][request.actor] += work;
    }
  };

  std::array<std::vector<Watched>, 2> lists_;  // by kind, slowest first
  Time watch_until_;
  std::vector<Request> in_flight_;  // with completed ones, until the next pruning
  std::size_t prune_at_ = 64;
};

}  // namespace orderfs::stats
