// The first CFQ, of Linux 2.6.9 and RHEL 4 (drivers/block/cfq-iosched.c). It has no time slices,
// and treats reads and writes alike. A round takes the lowest request of each thread, and goes
// round again until it has four. Its requests then go to the device by address.
#include <map>

#include "scheduler/policy/policy.h"

namespace orderfs::scheduler {
namespace {

class Cfq2004 final : public Policy {
 public:
  void add(Request& request) override {
    request.slot = kInLane;
    lanes_[request.thread()].insert(request);
  }

  void remove(Request& request) override {
    if (request.slot == kInRound) return unlink(round_, request);
    const auto lane = lanes_.find(request.thread());
    unlink(lane->second, request);
    if (lane->second.empty()) lanes_.erase(lane);
  }

  Request* pick(Time /*now*/) override {
    if (round_.empty()) gather_round();
    if (round_.empty()) return nullptr;
    Request& next = *round_.begin();
    unlink(round_, next);
    return &next;
  }

 private:
  static constexpr std::size_t kQuantum = 4;
  enum Slot : std::uint8_t { kInLane, kInRound };

  void gather_round() {
    for (std::size_t taken = 0; taken < kQuantum && !lanes_.empty();) {
      for (auto lane = lanes_.begin(); lane != lanes_.end(); ++taken) {
        Request& lowest = *lane->second.begin();
        unlink(lane->second, lowest);
        lowest.slot = kInRound;
        round_.insert(lowest);
        lane = lane->second.empty() ? lanes_.erase(lane) : std::next(lane);
      }
    }
  }

  std::map<Thread, Tree<Request, ByAddress>> lanes_;  // none is empty
  Tree<Request, ByAddress> round_;
};

}  // namespace

std::unique_ptr<Policy> make_cfq_2004() { return std::make_unique<Cfq2004>(); }

}  // namespace orderfs::scheduler
