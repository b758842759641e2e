#include "scheduler/policy/policy.h"

namespace orderfs::scheduler {

std::unique_ptr<Policy> make_policy(PolicyKind kind, const QueueSettings& queue,
                                    std::uint64_t seed) {
  switch (kind) {
    case PolicyKind::elevator:
      return make_elevator(queue, seed);
    case PolicyKind::deadline:
      return make_deadline(queue, seed);
    case PolicyKind::cfq:
      return make_cfq(queue, seed);
    case PolicyKind::cfq_2004:
      return make_cfq_2004(queue, seed);
    case PolicyKind::shuffle:
      return make_shuffle(queue, seed);
    case PolicyKind::passthrough:
    case PolicyKind::fifo:
    case PolicyKind::noop:
      break;
  }
  return make_fifo(queue, seed);
}

}  // namespace orderfs::scheduler
