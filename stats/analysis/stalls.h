// Keeps the slowest syncs, and for each what its device completed while it waited. A reader gives
// a call's duration with its start, so it is known at once which syncs are worth watching.
#pragma once

#include <vector>

#include "stats/analysis/ledger.h"
#include "stats/analysis/summary.h"

namespace orderfs::stats {

enum class StallKind : std::uint8_t { sync, wal_flush };

class StallFinder {
 public:
  bool wants(StallKind kind, Duration duration) const {
    const std::vector<Watched>& kept = lists_[static_cast<std::size_t>(kind)];
    return kept.size() < kKept || duration > kept.back().stall.duration;
  }
  // `file` is 0 for a sync of everything.
  void add_sync(StallKind kind, Stall stall, FileId file);
  void add_request(const trace::Event& event, Actor actor);

  std::vector<Stall> slowest(StallKind kind, const Ledger& ledger) const;

 private:
  static constexpr std::size_t kKept = 10;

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

    void charge(const Request& request);
  };

  std::array<std::vector<Watched>, 2> lists_;  // by kind, slowest first
  Time watch_until_;
  std::vector<Request> in_flight_;  // with completed ones, until the next pruning
  std::size_t prune_at_ = 64;
};

}  // namespace orderfs::stats
