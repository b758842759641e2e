// The three policies that have one set of requests and no settings, and the choice among all.
#include "scheduler/policy/policy.h"
#include "scheduler/random.h"

namespace orderfs::scheduler {
namespace {

// Oldest first. It serves `fifo` and `noop`, which differ only in the stages around the queue.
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

// C-LOOK: sweeps upward by address, then starts again at the lowest. Reads and writes are equal,
// and a request waits for one sweep at most.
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

// Any waiting request, at random.
class Shuffle final : public Policy {
 public:
  explicit Shuffle(std::uint64_t seed) : random_(seed) {}

  void add(Request& request) override {
    request.slot = waiting_.size();
    waiting_.push_back(&request);
  }

  void remove(Request& request) override {
    waiting_.back()->slot = request.slot;
    waiting_[request.slot] = waiting_.back();
    waiting_.pop_back();
  }

  Request* pick(Time /*now*/) override {
    if (waiting_.empty()) return nullptr;
    Request* any = waiting_[random_.below(waiting_.size())];
    remove(*any);
    return any;
  }

 private:
  std::vector<Request*> waiting_;
  Random random_;
};

}  // namespace

std::unique_ptr<Policy> make_policy(PolicyKind kind, const QueueSettings& queue,
                                    std::uint64_t seed) {
  if (kind == PolicyKind::elevator) return std::make_unique<Elevator>();
  if (kind == PolicyKind::shuffle) return std::make_unique<Shuffle>(seed);
  if (kind == PolicyKind::deadline) return make_deadline(queue);
  if (kind == PolicyKind::cfq) return make_cfq(queue);
  if (kind == PolicyKind::cfq_2004) return make_cfq_2004();
  return std::make_unique<Fifo>();
}

}  // namespace orderfs::scheduler
