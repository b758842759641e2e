// The figures of a stretch of a trace: the whole run, a checkpoint or a segment.
#pragma once

#include <array>
#include <cassert>
#include <map>
#include <numeric>
#include <optional>
#include <vector>

#include "base/histogram.h"
#include "base/units.h"
#include "stats/analysis/actor.h"
#include "stats/analysis/device_work.h"

namespace orderfs::stats {

// Nothing when there is nothing to divide by.
constexpr std::optional<double> share(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

// How a series of transfers is ordered. Each is compared with its predecessor in the same stretch:
// for calls, the same actor's previous write to the same file; for requests, the previous request
// to the same device, whoever made it.
struct Order {
  static constexpr std::size_t kRunClasses = 10;

  std::uint64_t count = 0;
  Bytes bytes = 0;
  std::uint64_t compared = 0;   // those that have a predecessor
  std::uint64_t ascending = 0;  // start at or after its end
  std::uint64_t adjacent = 0;   // start exactly at its end
  double distance = 0;          // the sum of the gaps from its end, either way, in bytes
  // A run is a longest chain of adjacent transfers. By length: 1, 2-3, 4-7, ..., 512 and more.
  std::array<std::uint64_t, kRunClasses> runs_by_length{};
  std::uint64_t longest_run = 0;

  std::uint64_t runs() const { return std::reduce(runs_by_length.begin(), runs_by_length.end()); }
  std::optional<double> ascending_share() const { return share(ascending, compared); }
  std::optional<double> adjacent_share() const { return share(adjacent, compared); }
  std::optional<double> mean_distance() const { return share(distance, compared); }
  std::optional<double> mean_run() const { return share(count, runs()); }
  Order& operator+=(const Order& other) {
    assert(other.adjacent <= other.ascending && other.ascending <= other.compared);
    assert(std::ranges::max(other.runs_by_length) <= other.count);  // no class has wrapped around
    count += other.count;
    bytes += other.bytes;
    compared += other.compared;
    ascending += other.ascending;
    adjacent += other.adjacent;
    distance += other.distance;
    for (std::size_t i = 0; i < kRunClasses; ++i) runs_by_length[i] += other.runs_by_length[i];
    longest_run = std::max(longest_run, other.longest_run);
    return *this;
  }
};

// Each percentile is a value that occurred, at most 1.6% above the true one.
struct Latency {
  std::uint64_t count = 0;
  Duration total{};
  Duration p50{};
  Duration p90{};
  Duration p99{};
  Duration p999{};
  Duration max{};

  static Latency of(const Histogram& durations) {
    return {durations.count(),       durations.total(),       durations.permille(500),
            durations.permille(900), durations.permille(990), durations.permille(999),
            durations.max()};
  }
};

// What one actor did, or all of them.
struct Activity {
  // Before the queue: the calls that succeeded.
  Order written;
  Order relation_written;         // the part of `written` that went to tables and indexes
  std::uint64_t extensions = 0;   // relation writes that made their file longer
  std::uint64_t allocations = 0;  // calls of fallocate that did so
  Bytes extended_bytes = 0;       // by both
  std::uint64_t reads = 0;
  Bytes read_bytes = 0;
  std::uint64_t syncs = 0;           // fsync, fdatasync and syncfs
  std::uint64_t relation_syncs = 0;  // of those, on tables and indexes
  std::uint64_t hints = 0;           // sync_file_range and posix_fadvise
  std::uint64_t fadvises = 0;        // of those, posix_fadvise
  std::uint64_t failed_calls = 0;
  Latency write_latency;
  Latency sync_latency;
  Latency hint_latency;
  Latency durable_latency;  // of the syncs, and the writes under O_SYNC or O_DSYNC

  // After the queue: the model's requests, charged to whoever dirtied or read most of each.
  Order issued;                    // writes
  std::uint64_t issued_parts = 0;  // the calls that were merged into them
  Order fetched;                   // reads
  Order destaged;                  // from a write-back cache to the medium
  std::uint64_t flushes = 0;
  Duration device_time{};  // of the medium, over all devices

  std::optional<double> merge_ratio() const { return share(issued_parts, issued.count); }
  bool has_calls() const {
    return written.count + allocations + reads + syncs + hints + failed_calls != 0;
  }
  bool has_requests() const { return issued.count + fetched.count + destaged.count + flushes != 0; }
  bool took_part() const { return has_calls() || has_requests(); }
};

// An Activity for each actor. Thousands of stretches are kept, so an idle actor takes no room.
class Activities {
 public:
  const Activity& operator[](Actor actor) const {
    static constexpr Activity kIdle;
    const auto found = active_.find(actor);
    return found == active_.end() ? kIdle : found->second;
  }
  void add(Actor actor, const Activity& activity) { active_[actor] = activity; }

 private:
  std::map<Actor, Activity> active_;
};

// One kind of process's part in the calls of Actor::wal.
struct WalUse {
  postgres::Role role = postgres::Role::other;
  std::uint64_t writes = 0;
  Bytes written_bytes = 0;
  std::uint64_t reads = 0;
  Bytes read_bytes = 0;
  std::uint64_t syncs = 0;
  Latency durable_latency;
};

struct Figures {
  Time begin;
  Time end;
  // False under `passthrough`: there is no queue, so what comes after it is unknown, not zero.
  bool modelled = false;
  Activity all;
  Activities actors;
  std::vector<WalUse> wal_users;
  std::vector<DeviceWork> devices;  // by number; 0 is the data device
  // These come from the sampled gauges, so each end of the stretch may be off by one sample.
  Bytes absorbed = 0;  // rewrites of bytes that were still dirty
  Bytes peak_dirty = 0;

  Duration duration() const { return end - begin; }
};

}  // namespace orderfs::stats
