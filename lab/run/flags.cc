// The reasons to doubt a run's figures.
#include <fmt/core.h>

#include <algorithm>

#include "lab/run/figures.h"
#include "lab/run/load_figures.h"
#include "stats/analysis/lateness.h"

namespace orderfs::lab {
namespace {

constexpr double kMostCpuBusy = 0.80;
constexpr double kMostCpuSaturated = 0.25;
constexpr double kLeastDeviceBusy = 0.50;
// Shrinking leaves each client fewer transactions in a checkpoint cycle. Going from 31 of them to
// 15 moved a comparison by 12%.
constexpr double kLeastTransactionsPerClientCycle = 20;
// It also leaves the caches fewer pages to sort, while the disks' queues keep their length. At 1.4
// pages for each place in them TPS was a fifth too low, and at 2.1 a write cost 12% too much.
constexpr double kLeastSortedPagesPerPlace = 2;
// A real filesystem reads a few blocks of its own metadata, however full its cache. On a disk, one
// read in 150 requests can cost 5% of the TPS.
constexpr double kMetadataReads = 20;
constexpr double kMostStrayReadShare = 0.002;

bool host_evicted(const RunSpec& spec, const stats::RunResult& result) {
  if (spec.stack == Stack::model || spec.machine.cache.size != 0) return false;
  if (spec.server.contains("debug_io_direct")) return false;
  return result.figure("device_reads") >
         std::max(kMetadataReads, kMostStrayReadShare * result.figure("device_requests"));
}

// The pages that the page cache, or else a battery-backed cache, gathers before it writes them.
double sorted_pages(const RunSpec& spec, const stats::RunResult& result) {
  const scheduler::Settings& machine = spec.machine;
  const double written = result.figure("relation_write_bytes");
  double bytes = written / (result.end_s - result.begin_s) * to_seconds(machine.cache.expire);
  if (machine.controller_mode() == scheduler::ControllerMode::battery) {
    bytes = std::max(bytes, static_cast<double>(machine.controller.cache));
  }
  return bytes / static_cast<double>(8 * kKiB);
}

// Empty unless the run was shrunk too far.
std::string shrinking_fault(const RunSpec& spec, const stats::RunResult& result) {
  if (!spec.data.shrunken()) return "";
  const double per_client =
      result.figure("tps") * result.figure("checkpoint_spacing_s") / spec.clients();
  if (per_client > 0 && per_client < kLeastTransactionsPerClientCycle) {
    return fmt::format("a client made only {:.0f} transactions in a checkpoint cycle", per_client);
  }
  const scheduler::DeviceSettings& device = spec.machine.device;
  if (device.medium() != scheduler::DeviceKind::disk ||
      result.figure("device_busy_share") < kLeastDeviceBusy ||
      result.figure("relation_write_bytes") == 0) {
    return "";
  }
  const double pages = sorted_pages(spec, result);
  if (pages >= kLeastSortedPagesPerPlace * device.depth()) return "";
  return fmt::format("the caches had only {:.0f} pages to sort, and the disks' queues hold {}",
                     pages, device.depth());
}

}  // namespace

std::vector<stats::RunFlag> judge_run(const RunSpec& spec, const stats::RunResult& result) {
  const double cpu_busy = result.figure("cpu_busy_share");
  const double cpu_saturated = result.figure("cpu_saturated_share");
  const bool full_speed = std::any_of(
      spec.groups.begin(), spec.groups.end(),
      [](const auto& group) { return group.rate == 0 && group.think_time == Duration::zero(); });
  const double device_busy =
      std::max(result.figure("device_busy_share"), result.figure("other_devices_busy_share"));

  std::vector<stats::RunFlag> flags;
  // Modelled cores may well be saturated between checkpoints, and a modelled device idle. On the
  // wall clock, either means that the host has set the pace.
  const bool on_host = spec.clock == ClockKind::wall;
  if (cpu_busy > kMostCpuBusy || (on_host && cpu_saturated > kMostCpuSaturated)) {
    flags.push_back({stats::RunFlag::cpu_bound,
                     fmt::format("the {} were {:.0f}% busy, and saturated for {:.0f}% of "
                                 "the time, so TPS says little about write order",
                                 on_host ? "host's CPUs" : "modelled cores", 100 * cpu_busy,
                                 100 * cpu_saturated)});
  } else if (on_host && spec.modelled() && full_speed && device_busy < kLeastDeviceBusy) {
    flags.push_back({stats::RunFlag::cpu_bound,
                     fmt::format("the modelled device was only {:.0f}% busy under unthrottled "
                                 "clients, so something else set the pace",
                                 100 * device_busy)});
  }
  if (const std::string fault = shrinking_fault(spec, result); !fault.empty()) {
    flags.push_back({stats::RunFlag::over_shrunk, fault + "; use a smaller shrink.size"});
  }
  if (const auto missed = judge_rates(spec, result)) flags.push_back(*missed);
  if (stats::Lateness::too_late(result.figure("late_share"), spec.modelled())) {
    flags.push_back({stats::RunFlag::late_replies,
                     fmt::format("{:.0f}% of the time that calls waited was the daemon replying "
                                 "later than the model said",
                                 100 * result.figure("late_share"))});
  }
  if (result.figure("clock_outside_calls") > 0 || result.figure("clock_unseen_s") > 0) {
    flags.push_back(
        {stats::RunFlag::clock_error,
         fmt::format("the virtual clock missed about {:.2f} s of waits, and {} calls on "
                     "the mount came from programs that were not on it",
                     result.figure("clock_unseen_s"), result.figure("clock_outside_calls"))});
  }
  if (host_evicted(spec, result)) {
    flags.push_back({stats::RunFlag::evicted,
                     fmt::format("the host dropped cached pages, which cost {:.0f} reads that an "
                                 "unlimited cache would not make",
                                 result.figure("device_reads"))});
  }
  if (result.figure("lost_events") > 0) {
    flags.push_back({stats::RunFlag::lost_events,
                     fmt::format("the trace lacks {} events", result.figure("lost_events"))});
  }
  if (result.figure("shim_missing") > 0) {
    flags.push_back(
        {stats::RunFlag::no_shim, "the server ran without the shim, so its flush hints were lost"});
  }
  if (result.figure("failed_transactions") > 0) {
    flags.push_back({stats::RunFlag::failed_transactions,
                     fmt::format("{} transactions failed, and are not counted",
                                 result.figure("failed_transactions"))});
  }
  return flags;
}

}  // namespace orderfs::lab
