// Oldest first. It serves `fifo` and `noop`, which differ only in the stages around the queue.
#include "scheduler/policy/policy.h"

namespace orderfs::scheduler {
namespace {

class Fifo final : public Policy {
 public:
  void add(Request& request) override { waiting_.insert(request); }
  void remove(Request& request) override { unlink(waiting_, request); }

  Request* pick(Time /*now*/) override {
    if (waiting_.empty()) return nullptr;
    Request& oldest = *waiting_.begin();
    remove(oldest);
    return &oldest;
  }

 private:
  Tree<Request, ByAge> waiting_;
};

}  // namespace

std::unique_ptr<Policy> make_fifo(const QueueSettings& /*queue*/, std::uint64_t /*seed*/) {
  return std::make_unique<Fifo>();
}

}  // namespace orderfs::scheduler
