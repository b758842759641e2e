// Linux's CFQ. Each process has a lane for its reads and synchronous writes, and all other writes
// share one. The lanes take turns, a time slice each.
#include <map>

#include "scheduler/policy/policy.h"

namespace orderfs::scheduler {
namespace {

using namespace std::chrono_literals;

class Cfq final : public Policy {
 public:
  explicit Cfq(const QueueSettings& queue) : settings_(queue) {}

  void add(Request& request) override {
    Lane& lane = lanes_[key_of(request)];
    lane.key = key_of(request);
    lane.by_age.insert(request);
    lane.by_address.insert(request);
    if (&lane != active_ && !lane.in_turn) join_turns(lane);
  }

  void remove(Request& request) override {
    Lane& lane = lanes_.at(key_of(request));
    unlink(lane.by_age, request);
    unlink(lane.by_address, request);
  }

  Request* pick(Time now) override {
    idle_until_ = kNever;
    if (active_ != nullptr && !keeps_slice(*active_, now)) end_slice();
    if (active_ == nullptr && !start_slice(now)) return nullptr;
    Lane& lane = *active_;
    if (lane.by_age.empty()) return nullptr;
    if (!turns_.empty() && lane.issued >= kQuantum) return nullptr;

    Request& next = choose(lane, now);
    remove(next);
    const Bytes jump = std::max(next.address, lane.end) - std::min(next.address, lane.end);
    lane.worth_waiting_for =
        jump <= kNear && (next.kind == RequestKind::read || next.cause == Cause::direct);
    lane.end = head_ = next.address_end();
    ++lane.issued;
    ++slice_requests_;
    return &next;
  }

  void completed(const Request& request, Time now) override {
    Lane& lane = lanes_.at(key_of(request));
    --lane.issued;
    lane.last_completion = now;
    // Lanes outlive their requests, to remember where a process was; old ones go in bulk.
    if (lanes_.size() < prune_at_) return;
    std::erase_if(lanes_, [&](const auto& entry) {
      return &entry.second != active_ && !entry.second.in_turn && entry.second.issued == 0;
    });
    prune_at_ = 2 * lanes_.size() + kRememberedLanes;
  }

  Time wake_time() const override { return idle_until_; }

 private:
  static constexpr std::uint64_t kAsync = 0;
  static constexpr std::uint32_t kQuantum = 8;  // one lane's requests at the device, if others wait
  static constexpr Bytes kNear = 400 * kKiB;    // a process that jumps further is seeky
  static constexpr Bytes kBackSeekMax = 16 * kMiB;
  static constexpr Bytes kBackSeekPenalty = 2;
  static constexpr std::size_t kRememberedLanes = 1024;

  struct Lane : ListHook<InStage> {
    std::uint64_t key = kAsync;
    Tree<Request, ByAge> by_age;
    Tree<Request, ByAddress> by_address;
    std::uint32_t issued = 0;
    Bytes end = 0;
    Time last_completion;
    bool in_turn = false;
    bool worth_waiting_for = false;
  };

  static std::uint64_t key_of(const Request& request) {
    return request.synchronous ? std::uint64_t{request.submitter} + 1 : kAsync;
  }

  Duration slice_of(const Lane& lane) const {
    return lane.key == kAsync ? settings_.async_slice : settings_.sync_slice;
  }

  void join_turns(Lane& lane) {
    lane.in_turn = true;
    turns_.push_back(lane);
    if (lane.key != kAsync) preempted_ = true;
  }

  bool keeps_slice(const Lane& lane, Time now) {
    if (now >= slice_end_) return false;
    // A synchronous request that arrives ends the asynchronous slice.
    if (lane.key == kAsync && preempted_ && slice_requests_ > 0) return false;
    if (!lane.by_age.empty()) return true;
    // A sequential reader will be back at once, and waiting for it is cheaper than two seeks.
    if (!lane.worth_waiting_for || settings_.idle == 0s) return false;
    if (lane.issued > 0) return true;
    const Time give_up = std::min(lane.last_completion + settings_.idle, slice_end_);
    if (now < give_up) idle_until_ = give_up;
    return now < give_up;
  }

  void end_slice() {
    Lane& lane = *std::exchange(active_, nullptr);
    if (!lane.by_age.empty()) join_turns(lane);
  }

  bool start_slice(Time now) {
    while (!turns_.empty()) {
      Lane& lane = pop_front(turns_);
      lane.in_turn = false;
      if (lane.by_age.empty()) continue;  // a merge took its request
      active_ = &lane;
      slice_end_ = now + slice_of(lane);
      slice_requests_ = 0;
      preempted_ = false;
      return true;
    }
    return false;
  }

  Request& choose(Lane& lane, Time now) const {
    // A slice opens with the oldest request if that has expired: by default after 125 ms in a
    // synchronous lane and 250 ms in the other.
    Request& oldest = *lane.by_age.begin();
    const Duration expire = scaled(settings_.sync_slice, lane.key == kAsync ? 2.5 : 1.25);
    if (slice_requests_ == 0 && oldest.queued + expire <= now) return oldest;

    const auto ahead = lane.by_address.lower_bound(head_);
    if (ahead != lane.by_address.begin()) {
      Request& behind = *std::prev(ahead);
      const Bytes back = head_ - behind.address;
      const bool nearer =
          ahead == lane.by_address.end() || back * kBackSeekPenalty < ahead->address - head_;
      if (back <= kBackSeekMax && nearer) return behind;
    }
    return ahead == lane.by_address.end() ? *lane.by_address.begin() : *ahead;
  }

  QueueSettings settings_;
  std::map<std::uint64_t, Lane> lanes_;
  std::size_t prune_at_ = kRememberedLanes;
  List<Lane, InStage> turns_;
  Lane* active_ = nullptr;
  Time slice_end_;
  std::uint32_t slice_requests_ = 0;
  bool preempted_ = false;
  Time idle_until_ = kNever;
  Bytes head_ = 0;
};

}  // namespace

std::unique_ptr<Policy> make_cfq(const QueueSettings& queue) {
  return std::make_unique<Cfq>(queue);
}

}  // namespace orderfs::scheduler
