// C-LOOK: sweeps upward by address, then starts again at the lowest. Reads and writes are equal,
// and a request waits for one sweep at most.
#include "scheduler/policy/policy.h"

namespace orderfs::scheduler {
namespace {

class Elevator final : public Policy {
 public:
  void add(Request& request) override { waiting_.insert(request); }
  void remove(Request& request) override { unlink(waiting_, request); }

  Request* pick(Time /*now*/) override {
    if (waiting_.empty()) return nullptr;
    const auto ahead = waiting_.lower_bound(head_);
    Request& next = ahead == waiting_.end() ? *waiting_.begin() : *ahead;
    remove(next);
    head_ = next.address_end();
    return &next;
  }

 private:
  Tree<Request, ByAddress> waiting_;
  Bytes head_ = 0;
};

}  // namespace

std::unique_ptr<Policy> make_elevator(const QueueSettings& /*queue*/, std::uint64_t /*seed*/) {
  return std::make_unique<Elevator>();
}

}  // namespace orderfs::scheduler
