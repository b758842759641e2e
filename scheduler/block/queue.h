// A device's request queue: merges neighbours, and lets the policy pick.
#pragma once

#include <unordered_map>

#include "scheduler/policy/policy.h"

namespace orderfs::scheduler {

class Queue {
 public:
  struct Config {
    PolicyKind policy = PolicyKind::fifo;
    WriteOrder order = WriteOrder::by_arrival;
    QueueSettings settings;
    bool merge = true;
    std::uint64_t seed = 0;
    bool operator==(const Config&) const = default;
  };

  Queue(const Config& config, RequestEvents& events);
  // Hands the waiting requests to a new policy.
  void configure(const Config& config);

  // Whether add() would make it part of a waiting request.
  bool merges(const Request& request);
  void add(Request& request);
  // The request to issue now, if any, given whether the device could take one.
  Request* pick(Time now, bool device_has_room);
  void completed(const Request& request, Time now);

  // Whether it has fewer waiting writes than queue.process_size.
  bool has_room_for(Thread writer) const;
  Time wake_time() const { return wake_time_; }
  std::size_t waiting(RequestKind kind) const { return side(kind).size; }
  const Config& config() const { return config_; }

 private:
  struct Side {
    Tree<Request, ByPlace> requests;
    std::size_t size = 0;
  };

  Side& side(RequestKind kind) { return kind == RequestKind::read ? reads_ : writes_; }
  const Side& side(RequestKind kind) const { return kind == RequestKind::read ? reads_ : writes_; }
  bool joinable(const Request& front, const Request& back) const;
  Request* before(const Request& request);
  Request* after(const Request& request);
  void tally(const Request& request, int change);
  void forget(Request& request);
  void take_out(Request& request);
  void join(Request& front, Request& back);

  Config config_;
  RequestEvents& events_;
  std::unique_ptr<Policy> policy_;
  std::uint32_t generation_ = 0;
  Side reads_;
  Side writes_;
  std::unordered_map<Thread, std::uint32_t> writes_of_;  // kept only with a process_size
  Time wake_time_ = kNever;
  std::uint64_t arrivals_ = 0;
  const Request* newest_ = nullptr;
};

}  // namespace orderfs::scheduler
