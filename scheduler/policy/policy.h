// A policy orders a queue's waiting requests. To add one, write its file, name it in
// settings/choices.h and add it to make_policy().
#pragma once

#include <memory>

#include "scheduler/common/request.h"

namespace orderfs::scheduler {

class Policy {
 public:
  virtual ~Policy() = default;

  // A request that grows by a merge is removed, changed and added again.
  virtual void add(Request& request) = 0;
  virtual void remove(Request& request) = 0;
  // Removes and returns the request to issue now. It may return null although some wait, but only
  // until a completion or until wake_time().
  virtual Request* pick(Time now) = 0;

  virtual void completed(const Request& /*request*/, Time /*now*/) {}
  virtual Time wake_time() const { return kNever; }
};

// The timers in `queue` are already slowed with the device.
std::unique_ptr<Policy> make_policy(PolicyKind kind, const QueueSettings& queue,
                                    std::uint64_t seed);
std::unique_ptr<Policy> make_deadline(const QueueSettings& queue);
std::unique_ptr<Policy> make_cfq(const QueueSettings& queue);
std::unique_ptr<Policy> make_cfq_2004();

}  // namespace orderfs::scheduler
