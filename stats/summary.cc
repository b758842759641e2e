#include "stats/summary.h"

namespace orderfs::stats {

Order Summary::checkpoint_order() const {
  Order sum;
  for (const CheckpointSummary& checkpoint : checkpoints) sum += checkpoint.order();
  return sum;
}

std::string_view Summary::call_basis() const { return header.replayed ? "modelled" : "measured"; }

std::string_view Summary::request_basis() const {
  if (!run.modelled) return "not modelled";
  if (!real_device || header.replayed) return "modelled";
  return modelled_device ? "mixed" : "measured";
}

}  // namespace orderfs::stats
