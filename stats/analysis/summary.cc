#include "stats/analysis/summary.h"

namespace orderfs::stats {

std::string basis_name(Basis basis) {
  constexpr const char* kNames[] = {"measured", "modelled", "mixed",
                                    "replayed", "what-if",  "not modelled"};
  return kNames[static_cast<std::size_t>(basis)];
}

ByActor<double> Stall::device_seconds() const {
  ByActor<double> seconds{};
  for (const Actor actor : kActors) seconds[actor] = to_seconds(shares[actor].busy);
  return seconds;
}

std::string CheckpointSummary::cluster() const {
  if (!data_directory) return "";
  return data_directory->empty() ? "." : data_directory->substr(0, data_directory->size() - 1);
}

const CheckpointSummary* Summary::checkpoint_under_way() const {
  const CheckpointSummary* latest = nullptr;
  for (const CheckpointSummary& checkpoint : unfinished_checkpoints) {
    if (checkpoint.phase != postgres::Phase::idle) latest = &checkpoint;
  }
  return latest;
}

std::vector<const CheckpointSummary*> Summary::last_checkpoints() const {
  std::vector<const CheckpointSummary*> last;
  for (const CheckpointSummary& checkpoint : checkpoints) {
    std::erase_if(last, [&](const CheckpointSummary* earlier) {
      return earlier->data_directory == checkpoint.data_directory;
    });
    last.push_back(&checkpoint);
  }
  return last;
}

Order Summary::checkpoint_order() const {
  Order sum;
  for (const CheckpointSummary& checkpoint : checkpoints) sum += checkpoint.order();
  return sum;
}

Basis Summary::request_basis() const {
  if (!run.modelled) return Basis::not_modelled;
  if (!real_device || header.replayed) return Basis::modelled;
  return modelled_device ? Basis::mixed : Basis::measured;
}

std::string Summary::requests_label() const {
  const Basis times = request_basis();
  if (times == Basis::measured) return "order modelled, times measured";
  if (times == Basis::mixed) return "modelled; the real device's times measured";
  return basis_name(times);
}

}  // namespace orderfs::stats
