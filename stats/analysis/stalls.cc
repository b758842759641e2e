#include "stats/analysis/stalls.h"

#include <algorithm>

namespace orderfs::stats {
namespace {

constexpr std::size_t kMostInFlight = 1 << 16;  // far more than any queue issues at once

}  // namespace

void StallFinder::Watched::charge(const Request& request) {
  if (request.completed <= stall.time || request.completed > stall.time + stall.duration) return;
  if (request.device >= by_device.size()) by_device.resize(request.device + 1);
  DeviceWork work = request.work;
  work.busy = std::min(work.busy, request.completed - stall.time);
  by_device[request.device][request.actor] += work;
}

void StallFinder::add_sync(StallKind kind, Stall stall, FileId file) {
  watch_until_ = std::max(watch_until_, stall.time + stall.duration);
  Watched watched{std::move(stall), file};
  for (const Request& request : in_flight_) watched.charge(request);

  std::vector<Watched>& kept = lists_[static_cast<std::size_t>(kind)];
  const auto place = std::partition_point(kept.begin(), kept.end(), [&](const Watched& other) {
    return other.stall.duration >= watched.stall.duration;
  });
  kept.insert(place, std::move(watched));
  if (kept.size() > kKept) kept.pop_back();
}

void StallFinder::add_request(const trace::Event& event, Actor actor) {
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

std::vector<Stall> StallFinder::slowest(StallKind kind, const Ledger& ledger) const {
  std::vector<Stall> stalls;
  for (const Watched& watched : lists_[static_cast<std::size_t>(kind)]) {
    Stall& stall = stalls.emplace_back(watched.stall);
    const Ledger::Account* account = watched.file != 0 ? ledger.find(watched.file) : nullptr;
    for (std::size_t device = 0; device < watched.by_device.size(); ++device) {
      if (account != nullptr && account->device.value_or(device) != device) continue;
      for (const Actor actor : kActors) stall.shares[actor] += watched.by_device[device][actor];
    }
  }
  return stalls;
}

}  // namespace orderfs::stats
