// What to try against each cause. The first piece is the one most likely to end the stall.
#include <fmt/core.h>

#include <bit>

#include "stats/explain/finding.h"

namespace orderfs::stats::explain {
namespace {

constexpr double kFasterDevice = 4;
constexpr std::size_t kMostAdvice = 3;

// Lifts the limit that was reached, as far as a device can be bought that way.
std::string faster_device(const Finding& finding) {
  const RecordedDevice& device = finding.device;
  const std::string key = device.route.empty() ? "machine" : "machine.route." + device.route;
  if (finding.limit == Limit::iops)
    return fmt::format("{}.device.iops={:.0f}", key, kFasterDevice * device.iops);
  if (finding.limit != Limit::throughput) return "";
  return fmt::format("{}.device.throughput={:.0f}MB/s", key,
                     std::ceil(kFasterDevice * device.member_rate / kMiB));
}

std::string room_for(Bytes bytes) {
  return exact_size(std::bit_ceil(std::clamp(bytes, 64 * kMiB, 64 * kGiB)));
}

}  // namespace

std::vector<std::string> advise(const Finding& finding, const Summary& summary, Bytes data) {
  using enum StallCause;
  if (finding.cause >= device) return {};
  const auto when = [](bool holds, const std::string& advice) { return holds ? advice : ""; };
  const auto flush_after = [&](Actor actor, std::string_view key) {
    return when(summary.run.actors[actor].hints == 0,
                fmt::format("server.{}_flush_after=256kB", key));
  };
  const bool modelled = finding.device.modelled;
  const std::string faster = faster_device(finding);
  // A device of its own frees the WAL, which is enough if nothing else waited.
  const std::string apart = when(summary.postgres && modelled && finding.device.route.empty(),
                                 "machine.route.wal.paths=pg_wal");
  const std::string room = finding.only_commits ? apart : faster;
  const std::string checkpoint_flush = flush_after(Actor::checkpointer, "checkpoint");
  const std::string backend_flush = flush_after(Actor::backends, "backend");
  const std::string more_wal = when(finding.checkpoint_cause == "wal",
                                    "server.max_wal_size=" + room_for(16 * finding.bytes));
  const bool spread = finding.from - finding.checkpoint.began >= std::chrono::seconds(5);
  const bool hurried = !spread && finding.checkpoint_cause != "immediate";

  ByCause<std::vector<std::string>> advice;
  advice[checkpoint_write] = {when(spread, checkpoint_flush),
                              room,
                              checkpoint_flush,
                              more_wal,
                              when(hurried, "server.checkpoint_completion_target=0.9"),
                              faster,
                              apart};
  advice[checkpoint_sync] = advice[checkpoint_write];
  advice[full_page_writes] = {"server.wal_compression=on", faster};
  advice[bulk_wal] = {faster, when(finding.limit == Limit::seeks, apart), more_wal,
                      "server.wal_compression=on"};
  advice[bulk_data] = {room, backend_flush, faster, apart};
  advice[vacuum] = {room,
                    finding.by_backend ? "server.vacuum_cost_delay=10ms"
                                       : "server.autovacuum_vacuum_cost_delay=20ms",
                    faster};
  // A temporary table is extended on disk, however much memory it has.
  advice[temp_files] = {when(finding.of_sorts, "server.work_mem=" + room_for(4 * finding.bytes)),
                        room, faster};
  advice[read_misses] = {modelled ? "machine.cache.size=" + room_for(2 * data)
                                  : "server.shared_buffers=" + room_for(data),
                         faster};
  advice[wal_segments] = {"server.wal_init_zero=off", faster};
  advice[writeback] = {room, when(modelled, "machine.cache.dirty_background=1MB"), backend_flush};

  std::vector<std::string> kept;
  for (const std::string& piece : advice[finding.cause]) {
    const bool applies = !piece.empty() && (summary.postgres || !piece.starts_with("server."));
    if (applies && kept.size() < kMostAdvice && std::ranges::count(kept, piece) == 0)
      kept.push_back(piece);
  }
  return kept;
}

}  // namespace orderfs::stats::explain
