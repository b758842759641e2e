// Any waiting request, at random.
#include "scheduler/policy/policy.h"
#include "scheduler/random.h"

namespace orderfs::scheduler {
namespace {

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

std::unique_ptr<Policy> make_shuffle(const QueueSettings& /*queue*/, std::uint64_t seed) {
  return std::make_unique<Shuffle>(seed);
}

}  // namespace orderfs::scheduler
