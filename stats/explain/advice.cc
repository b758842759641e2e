// What to try against each cause. The first piece is the one most likely to end the stall.
#include <fmt/core.h>

#include <bit>

#include "stats/explain/wording.h"

namespace orderfs::stats::explain {
namespace {

constexpr double kFasterDevice = 4;
constexpr std::size_t kMostAdvice = 3;

// Lifts the limit that was reached, as far as a device can be bought that way.
std::string faster_device(const Finding& finding) {
  const RecordedDevice& device = finding.device;
  const std::string key = device.route.empty()
                              ? "machine.device"
                              : fmt::format("machine.route.{}.device", device.route);
  if (finding.limit == Limit::iops)
    return fmt::format("{}.iops={:.0f}", key, kFasterDevice * device.iops);
  if (finding.limit != Limit::throughput) return "";
  return fmt::format("{}.throughput={:.0f}MB/s", key,
                     std::ceil(kFasterDevice * device.member_rate / kMiB));
}

}  // namespace

std::vector<std::string> advise(const Finding& finding, const Circumstances& known) {
  using enum StallCause;
  if (finding.cause >= device) return {};
  const auto when = [](bool holds, const std::string& advice) { return holds ? advice : ""; };
  const Activities& actors = known.summary.run.actors;
  const RecordedSettings& settings = *finding.slice->settings;
  const bool modelled = settings.modelled();
  const bool server = known.catalog.has_server();
  const Period& period = finding.period;

  const std::string faster = faster_device(finding);
  const std::string wal_apart =
      when(server && finding.device.modelled && finding.device.route.empty() &&
               period.call->kind == WaitKind::commit && finding.limit != Limit::dirty,
           "machine.route.wal.paths=pg_wal");
  const std::string room =
      finding.device.noun == "volume" && wal_apart.empty() ? faster : wal_apart;
  const std::string early_writeback = when(modelled, "machine.cache.dirty_background=1MB");
  const std::string compression = "server.wal_compression=lz4";
  const auto flush_after = [&](Actor actor, std::string_view key) {
    return when(actors[actor].hints == 0, fmt::format("server.{}_flush_after=256kB", key));
  };
  const bool automatic = known.catalog.process(finding.process).role != postgres::Role::backend;
  const std::string& why = known.testimony.checkpoint_cause;

  std::vector<std::string> advice;
  switch (finding.cause) {
    case checkpoint_write:
    case checkpoint_sync:
      advice = {room, flush_after(Actor::checkpointer, "checkpoint"),
                when(why != "immediate", "server.checkpoint_completion_target=0.9"), faster};
      break;
    case full_page_writes:
      advice = {compression, faster};
      break;
    case bulk_wal:
      advice = {faster, compression};
      break;
    case bulk_data:
      advice = {room, flush_after(Actor::backends, "backend"), faster};
      break;
    case vacuum:
      advice = {
          automatic ? "server.autovacuum_vacuum_cost_delay=20ms" : "server.vacuum_cost_delay=10ms",
          room, faster};
      break;
    case temp_files:
      advice = {fmt::format("server.work_mem={}", exact_size(std::bit_ceil(std::clamp(
                                                      4 * finding.bytes, 64 * kMiB, 64 * kGiB)))),
                room, faster};
      break;
    case read_misses:
      advice = {when(modelled, "machine.cache.size=0"), faster, wal_apart};
      break;
    case wal_segments:
      advice = {"server.wal_init_zero=off", faster};
      break;
    default:
      advice = {room, early_writeback, flush_after(Actor::backends, "backend"), faster};
  }
  std::vector<std::string> kept;
  for (const std::string& piece : advice) {
    const bool applies = !piece.empty() && (server || !piece.starts_with("server."));
    if (applies && kept.size() < kMostAdvice && std::ranges::count(kept, piece) == 0)
      kept.push_back(piece);
  }
  return kept;
}

}  // namespace orderfs::stats::explain
