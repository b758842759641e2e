// The daemon's account of itself, as JSON.
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/escape.h"
#include "control/protocol.h"
#include "fs/commands/commands.h"

namespace orderfs::fs {
namespace {

// A parked reply needs two wakeups, of the timer and of the caller: tens of microseconds each.
constexpr Duration kFastestVisibleService = std::chrono::microseconds(200);

std::vector<std::string> warnings_of(const EngineStatus& status,
                                     const trace::Writer::Totals& trace) {
  std::vector<std::string> warnings = warnings_about(status.settings);
  if (trace.lost > 0) {
    warnings.push_back(
        fmt::format("{} events are missing from the trace: {}", trace.lost, trace.problem));
  }
  if (status.calls.syncs > 0 && status.calls.by_shim == 0) {
    warnings.emplace_back(
        "no call has come through the shim: hints are unseen, and a slow sync blocks the file's "
        "other writers; start the program with orderfs exec");
  }
  if (status.calls.memory_shortages > 0) {
    warnings.push_back(fmt::format(
        "the daemon ran short of memory {} time(s) and wrote all held bytes early, which bends "
        "the model's figures; lower cache.dirty_limit, or allow it more memory",
        status.calls.memory_shortages));
  }
  if (!status.failed.empty()) {
    const Unlanded& worst = status.failed.front();
    warnings.push_back(fmt::format(
        "the backing directory refuses the writes of {} file(s), first {} ({}); the bytes are held",
        status.failed.size(), worst.path.substr(0, 200), errno_text(worst.error)));
  }
  for (std::string& warning : warnings) warning = valid_utf8(warning);
  return warnings;
}

}  // namespace

std::vector<std::string> warnings_about(const scheduler::Settings& settings) {
  std::vector<std::string> warnings = scheduler::idle_settings(settings);
  if (settings.durability == scheduler::Durability::backing_cache) {
    warnings.emplace_back(
        "durability=backing-cache: a sync does not reach the host's disk; use it for throwaway "
        "data only");
  }
  const Duration fastest = scheduler::fastest_service(settings);
  if (!settings.passthrough() && fastest > Duration::zero() && fastest < kFastestVisibleService) {
    warnings.push_back(fmt::format(
        "this device's quickest answers take {}, faster than FUSE can show, so such calls get the "
        "daemon's latency; device.slowdown or orderfs replay avoids that",
        human_duration(fastest)));
  }
  return warnings;
}

std::vector<std::string> describe_faults(const std::vector<Fault>& faults) {
  std::vector<std::string> lines;
  lines.reserve(faults.size());
  for (const Fault& fault : faults) {
    const std::string left = fault.times ? fmt::format(" ({} left)", *fault.times) : "";
    lines.push_back(valid_utf8(fault.describe() + left));
  }
  return lines;
}

nlohmann::json describe_unlanded(const std::vector<Unlanded>& files) {
  auto listed = nlohmann::json::array();
  std::size_t text_size = 0;
  Bytes total = 0;
  for (const Unlanded& file : files) {
    total += file.bytes;
    const nlohmann::json entry{
        {"path", valid_utf8(file.path)}, {"bytes", file.bytes}, {"error", file.error}};
    text_size += entry.dump().size() + 1;
    if (text_size < ORDERFS_CONTROL_TEXT_MAX / 2) listed.push_back(entry);
  }
  return {{"files", listed}, {"file_count", files.size()}, {"bytes", total}};
}

std::string describe_status(const MountOptions& options, const EngineStatus& status,
                            const trace::Writer::Totals& trace, bool crash_waiting) {
  auto settings = nlohmann::ordered_json::object();
  for (const auto& [key, value] : scheduler::list(status.settings)) {
    settings[valid_utf8(key)] = valid_utf8(value);
  }
  const Histogram& late = status.lateness;
  const nlohmann::ordered_json object{
      {"version", ORDERFS_VERSION},
      {"mountpoint", valid_utf8(options.mountpoint.native())},
      {"directory", valid_utf8(options.directory.native())},
      {"daemon_pid", ::getpid()},
      {"uptime_s", to_seconds(status.uptime)},
      {"reads", options.trace_reads ? "traced" : "cached"},
      {"policy", word_for(status.settings.policy)},
      {"durability", word_for(status.settings.durability)},
      {"held_bytes", status.held},
      {"dirty_bytes", status.gauges.dirty},
      {"writeback_bytes", status.gauges.writeback},
      {"controller_bytes", status.gauges.controller},
      {"queued_requests", status.gauges.queued},
      {"device_requests", status.device.requests},
      {"device_bytes", status.device.bytes},
      {"device_busy_s", to_seconds(status.gauges.busy)},
      {"parked_calls", status.waiting_calls},
      {"writes", status.calls.writes},
      {"written_bytes", status.calls.written},
      {"compared_writes", status.calls.compared_writes},
      {"ascending_writes", status.calls.ascending_writes},
      {"syncs", status.calls.syncs},
      {"shim_calls", status.calls.by_shim},
      {"recorded_calls", status.calls.recorded},
      {"short_cut_calls", status.calls.by_short_cut},
      {"short_cut_share",
       static_cast<double>(status.calls.by_short_cut) /
           static_cast<double>(std::max<std::uint64_t>(status.calls.recorded, 1))},
      {"lost_events", trace.lost},
      {"trace",
       {{"path", valid_utf8(options.trace.native())},
        {"events", trace.events},
        {"bytes", trace.file_size},
        {"limit_bytes", options.trace_limit}}},
      {"lateness",
       {{"count", late.count()},
        {"p50_s", to_seconds(late.permille(500))},
        {"p99_s", to_seconds(late.permille(990))},
        {"max_s", to_seconds(late.max())}}},
      {"crash_waiting", crash_waiting},
      {"faults", describe_faults(status.faults)},
      {"warnings", warnings_of(status, trace)},
      {"settings", settings}};
  return object.dump();
}

}  // namespace orderfs::fs
