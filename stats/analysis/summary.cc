#include "stats/analysis/summary.h"

#include "stats/analysis/lateness.h"
#include "stats/analysis/recorded_settings.h"
#include "stats/format/numbers.h"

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

std::optional<std::string> lateness_warning(const Summary& summary) {
  if (!Lateness::too_late(summary.late_share, summary.modelled_device)) return std::nullopt;
  return fmt::format(
      "Late replies make up {} of the delayed calls' time, so the host's {} shaped the timing as "
      "well as the model.",
      percent(summary.late_share), summary.backing_cache ? "CPU" : "CPU or disk");
}

void add_warnings(Summary& summary) {
  std::vector<std::string> warnings;
  if (!summary.what_if.empty()) warnings.push_back(what_if_warning(summary.what_if));
  warn_if(summary.shrunken, warnings,
          "The run was shrunken. These are the figures of its trace, and not of the full-size "
          "machine.");
  warn_if(summary.lost_events != 0, warnings,
          "The trace lost {}, so counts are too low and shares may be off.",
          counted(summary.lost_events, "event"));
  warn_if(!summary.complete && !summary.live, warnings,
          "The trace is incomplete: its mount is still running, or it was cut short. The figures "
          "cover its whole chunks.");
  if (summary.crash) warnings.push_back("The power was cut at " + moment(*summary.crash) + ".");
  warn_if(summary.faults != 0, warnings, "{} fired.", counted(summary.faults, "injected fault"));
  warn_if(summary.run.all.failed_calls != 0, warnings,
          "{} failed; the figures leave failed calls out.",
          counted(summary.run.all.failed_calls, "call"));
  warn_if(
      summary.shim_missing, warnings,
      "PostgreSQL ran without the shim, so its writeback hints are missing and each sync blocked "
      "its file's other writers; start it with orderfs exec.");
  if (const auto late = lateness_warning(summary)) warnings.push_back(*late);
  warn_if(summary.backing_cache && summary.call_basis() == Basis::measured, warnings,
          "With durability=backing-cache, syncs left out the host's own: their times don't include "
          "it, and the data would not have survived a crash of the host.");

  std::uint64_t with_suspects = 0;
  std::uint64_t disagreeing = 0;
  for (const CheckpointSummary& checkpoint : summary.checkpoints) {
    with_suspects += checkpoint.suspect_count != 0 ? 1 : 0;
    const bool agrees =
        checkpoint.server_files_synced.value_or(checkpoint.files_synced) ==
            checkpoint.files_synced &&
        checkpoint.server_buffers_written.value_or(UINT64_MAX) >= checkpoint.buffers_written;
    disagreeing += agrees ? 0 : 1;
  }
  warn_if(with_suspects != 0, warnings,
          "{} left data files unsynced that were written earlier: unless those are "
          "unlogged or still being built, a power cut could lose data (is fsync off?).",
          counted(with_suspects, "checkpoint"));
  warn_if(disagreeing != 0, warnings,
          "In {}, the trace disagrees with the server's own counts: some of its files "
          "may be outside the mount.",
          counted(disagreeing, "checkpoint"));
  warnings.insert(warnings.end(), summary.checkpoint_doubts.begin(),
                  summary.checkpoint_doubts.end());
  summary.warnings.insert(summary.warnings.begin(), warnings.begin(), warnings.end());
}

}  // namespace orderfs::stats
