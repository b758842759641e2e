// The reasons to doubt a summary's figures, in words.
#include <fmt/core.h>

#include "stats/analysis/lateness.h"
#include "stats/analysis/recorded_settings.h"
#include "stats/analysis/summary.h"
#include "stats/format/numbers.h"

namespace orderfs::stats {
namespace {

void warn_of_checkpoints(const Summary& summary, std::vector<std::string>& warnings) {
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
  if (with_suspects != 0) {
    warnings.push_back(
        fmt::format("{} left data files unsynced that were written earlier: unless those are "
                    "unlogged or still being built, a power cut could lose data (is fsync off?).",
                    counted(with_suspects, "checkpoint")));
  }
  if (disagreeing != 0) {
    warnings.push_back(
        fmt::format("In {}, the trace disagrees with the server's own counts: some of its files "
                    "may be outside the mount.",
                    counted(disagreeing, "checkpoint")));
  }
}

}  // namespace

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
  if (summary.shrunken) {
    warnings.emplace_back(
        "The run was shrunken. These are the figures of its trace, and not of the full-size "
        "machine.");
  }
  if (summary.lost_events != 0) {
    warnings.push_back(
        fmt::format("The trace lost {}, so counts are too low and shares may be off.",
                    counted(summary.lost_events, "event")));
  }
  if (!summary.complete && !summary.live) {
    warnings.emplace_back(
        "The trace is incomplete: its mount is still running, or it was cut short. The figures "
        "cover its whole chunks.");
  }
  if (summary.crash) {
    warnings.push_back(fmt::format("The power was cut at {}.", moment(*summary.crash)));
  }
  if (summary.faults != 0) {
    warnings.push_back(fmt::format("{} fired.", counted(summary.faults, "injected fault")));
  }
  if (summary.run.all.failed_calls != 0) {
    warnings.push_back(fmt::format("{} failed; the figures leave failed calls out.",
                                   counted(summary.run.all.failed_calls, "call")));
  }
  if (summary.shim_missing) {
    warnings.emplace_back(
        "PostgreSQL ran without the shim, so its writeback hints are missing and each sync blocked "
        "its file's other writers; start it with orderfs exec.");
  }
  if (const auto late = lateness_warning(summary)) warnings.push_back(*late);
  if (summary.backing_cache && summary.call_basis() == Basis::measured) {
    warnings.emplace_back(
        "With durability=backing-cache, syncs left out the host's own: their times don't include "
        "it, and the data would not have survived a crash of the host.");
  }
  warn_of_checkpoints(summary, warnings);
  warnings.insert(warnings.end(), summary.checkpoint_doubts.begin(),
                  summary.checkpoint_doubts.end());
  summary.warnings.insert(summary.warnings.begin(), warnings.begin(), warnings.end());
}

}  // namespace orderfs::stats
