#include "base/error.h"
#include "scheduler/policy/policy.h"

namespace orderfs::scheduler {

std::span<const PolicyKind> policy_kinds() {
  static constexpr PolicyKind kKinds[] = {
      {"passthrough", WritebackOrder::by_arrival, make_fifo},
      {"fifo", WritebackOrder::by_arrival, make_fifo},
      {"noop", WritebackOrder::by_offset, make_fifo},
      {"elevator", WritebackOrder::by_offset, make_elevator},
      {"deadline", WritebackOrder::by_offset, make_deadline},
      {"cfq", WritebackOrder::by_offset, make_cfq},
      {"shuffle", WritebackOrder::at_random, make_shuffle},
  };
  return kKinds;
}

const PolicyKind& policy_kind(std::string_view name) {
  for (const PolicyKind& kind : policy_kinds()) {
    if (kind.name == name) return kind;
  }
  throw UsageError("unknown policy '{}'", name);
}

}  // namespace orderfs::scheduler
