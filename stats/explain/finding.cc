#include "stats/explain/finding.h"

#include <algorithm>
#include <map>

namespace orderfs::stats::explain {
namespace {

using namespace std::chrono_literals;
using postgres::Role;

constexpr Duration kDirtyLifetime = 35s;  // Linux writes a page back by then
constexpr double kSlowerDevice = 2;
constexpr double kLeastPresumedShare = 0.2;  // of the waiting, for work to account for it
constexpr double kBulkFactor = 8;            // bytes a commit, against the steadiest client's
constexpr Bytes kLeastBulk = kMiB;

// The work of one cause.
struct Blame {
  double seconds = 0;
  Bytes bytes = 0;
  std::map<ProcessId, double> by_process;
  MainFile file;

  void add(const Work& work, double time) {
    seconds += time;
    bytes += work.bytes;
    by_process[work.process] += time;
    file += work.file;
  }
};

struct WalRate {
  double bytes = 0;
  double flushes = 0;

  double per_flush() const { return bytes / std::max(flushes, 1.0); }
};

class CauseFinder {
 public:
  CauseFinder(const Period& period, const Timeline& timeline, const Catalog& catalog)
      : period_(period),
        timeline_(timeline),
        slices_(timeline.slices()),
        catalog_(catalog),
        held_{period.held.front().from, period.held.back().to},
        found_{period} {}

  Finding find() {
    const std::span<const Slice> during = slices_.during(held_);
    found_.slice = during.empty() ? &slices_.all().back() : &during.back();
    if (!period_.call) return found_;
    device_ = timeline_.device_of(period_.call->file);
    found_.device =
        (during.empty() ? *found_.slice : during[during.size() / 2]).settings->device(device_);
    found_.fault = std::ranges::any_of(during, &Slice::delayed_by_fault);
    found_.slowdown = slowdown(during);
    found_.cause = period_.by_host && !found_.fault ? StallCause::host : StallCause::device;
    if (found_.fault || period_.by_host || found_.slowdown >= kSlowerDevice) return found_;

    find_bulk_writers();
    blame_work_in_the_way();
    const double held = to_seconds(period_.held_time);
    if (!found_.device.modelled && total() < kLeastPresumedShare * held) {
      blame_dirty_pages();
      found_.unforced = total() >= held;
      if (!found_.unforced) return found_;
    }
    if (total() > 0) choose();
    found_.limit = limit();
    return found_;
  }

 private:
  double slowdown(std::span<const Slice> during) const {
    if (!found_.device.modelled || during.empty()) return 0;
    const RecordedSettings* seen = nullptr;
    double best = HUGE_VAL;
    for (const Slice& slice : slices_.during({Time(), during.back().from})) {
      if (std::exchange(seen, slice.settings.get()) == slice.settings.get()) continue;
      if (const RecordedDevice before = seen->device(device_); before.modelled)
        best = std::min(best, before.cost);
    }
    return share(found_.device.cost, best).value_or(0);
  }

  // A bulk writer writes far more for each commit than the steadiest client does. It may be a
  // client's connection at other times, so a burst with hardly a commit counts too.
  void find_bulk_writers() {
    const IdTable<Timeline::Process>& processes = timeline_.processes();
    std::map<ProcessId, Work> recent;
    for (const Slice& slice : slices_.during({held_.from - kLeadUp, held_.to})) {
      for (const Work& work : slice.work) {
        if (work.process == 0) continue;
        Work& sum = recent[work.process];
        const bool logged =
            work.task == Task::wal || work.task == Task::data || work.task == Task::vacuum;
        if (logged) sum += work;
        if (work.task == Task::vacuum) sum.written += work.bytes;
      }
    }
    const Timeline::Process& steadiest = timeline_.steadiest();
    const auto per_commit = [](const auto& one) {
      return static_cast<double>(one.written) / static_cast<double>(one.flushes + 1);
    };
    for (const auto& [id, sum] : recent) {
      const Timeline::Process* process = processes.find(id);
      if (process == nullptr || works_for_all(id)) continue;
      const bool always = process->written >= kLeastBulk && steadiest.regular() &&
                          per_commit(*process) >= kBulkFactor * per_commit(steadiest);
      const bool now = sum.written >= 4 * kLeastBulk && per_commit(sum) >= 2 * kLeastBulk;
      if (!always && !now && !process->vacuums) continue;
      bulk_[id] = sum;
      // Others flush a bulk writer's WAL as they commit, so its own tables tell most about it.
      const auto weight = [](const Work& work) { return work.written + 2 * work.file.lead; };
      if (weight(sum) > weight(wal_owner_)) {
        wal_owner_ = sum;
        wal_owner_.process = id;
      }
    }
  }

  bool works_for_all(ProcessId id) const {
    const Role role = catalog_.process(id).role;
    return role == Role::checkpointer || role == Role::background_writer ||
           role == Role::wal_writer;
  }

  void blame_work_in_the_way() {
    const bool any_device = period_.call->stage == Stage::throttle;  // all share the dirty limit
    std::vector<Work> wal;
    double wal_seconds = 0;
    double usual_seconds = 0;
    for (const Slice& slice : slices_.during({held_.from - kDirtyLifetime, held_.to})) {
      const auto next = std::ranges::upper_bound(period_.held, slice.from, {}, &TimeRange::to);
      if (next == period_.held.end()) break;
      for (const Work& work : slice.work) {
        if (std::max(slice.to, work.until) <= next->from) continue;
        usual_seconds += static_cast<double>(work.flushes);
        if (work.device != device_ && !any_device) continue;
        device_work_ += work;
        if (work.task != Task::wal) {
          blame(cause_of(work)).add(work, to_seconds(work.busy));
          continue;
        }
        wal.push_back(work);
        wal_seconds += to_seconds(work.busy);
      }
    }
    // What the flushes would have cost anyway was in nobody's way.
    usual_seconds *= to_seconds(timeline_.usual(WaitKind::commit).each.permille(500));
    if (wal_seconds <= usual_seconds) return;
    const StallCause cause = cause_of_wal();
    for (Work work : wal) {
      work.process = cause == StallCause::full_page_writes ? 0 : wal_owner_.process;
      blame(cause).add(work, to_seconds(work.busy) * (1 - usual_seconds / wal_seconds));
    }
  }

  // The kernel writes dirty pages when it likes, and no call shows it.
  void blame_dirty_pages() {
    std::map<std::uint64_t, Work> sums;
    for (const Slice& slice : slices_.during({held_.from - kDirtyLifetime, held_.to})) {
      for (Work work : slice.work) {
        if (work.task == Task::checkpoint_sync) work.task = Task::checkpoint_write;
        if (work.task == Task::wal || work.task == Task::read) continue;
        sums.try_emplace(work.key(), Work{work.task, 0, work.process}).first->second += work;
      }
    }
    blames_ = {};
    for (auto& [key, work] : sums) {
      work.bytes = work.written - std::min(work.written, work.bytes);
      blame(cause_of(work)).add(work, to_seconds(presumed_time(work.bytes)));
    }
  }

  StallCause cause_of(const Work& work) const {
    const Actor actor = catalog_.actor(catalog_.process(work.process), catalog_.file(work.file.id));
    const bool has_role =
        !catalog_.has_server() && actor >= Actor::first_named && actor < Actor::filesystem;
    const bool bulk = bulk_.contains(work.process) || has_role;
    switch (work.task) {
      case Task::new_segment:
        return StallCause::wal_segments;
      case Task::checkpoint_write:
        return StallCause::checkpoint_write;
      case Task::checkpoint_sync:
        return bulk || was_bulk(work.process) ? StallCause::bulk_data : StallCause::checkpoint_sync;
      case Task::vacuum:
        return StallCause::vacuum;
      case Task::temporary:
        return StallCause::temp_files;
      case Task::read:
        return StallCause::read_misses;
      case Task::data:
        return bulk || was_bulk(work.process) ? StallCause::bulk_data : StallCause::writeback;
      default:
        return StallCause::writeback;
    }
  }

  // Its pages may reach the device long after it has written them.
  bool was_bulk(ProcessId id) const {
    const Timeline::Process* process = timeline_.processes().find(id);
    return id != 0 && process != nullptr && !works_for_all(id) &&
           process->written / (process->flushes + 1) >= kLeastBulk;
  }

  WalRate wal_rate(TimeRange range) const {
    WalRate rate;
    for (const Slice& slice : slices_.during(range)) {
      for (const Work& work : slice.work) {
        if (work.task == Task::wal) rate.bytes += static_cast<double>(work.written);
        rate.flushes += static_cast<double>(work.flushes);
      }
    }
    return rate;
  }

  StallCause cause_of_wal() {
    const WalRate now = wal_rate(held_);
    if (static_cast<double>(wal_owner_.written) >= now.bytes / 10 && wal_owner_.process != 0) {
      return timeline_.processes().find(wal_owner_.process)->vacuums ? StallCause::vacuum
                                                                     : StallCause::bulk_wal;
    }
    wal_owner_ = {};
    // Full pages swell every commit from the moment at which a checkpoint begins, and not before.
    if (const Time began = found_.slice->checkpoint_began; found_.slice->checkpoint != 0) {
      const double before = wal_rate({began - kLeadUp, began - 100ms}).per_flush();
      const double after = wal_rate({began, began + kLeadUp}).per_flush();
      if (std::min(after, now.per_flush()) >= 1.5 * before) return StallCause::full_page_writes;
    }
    const Timeline::Process& steadiest = timeline_.steadiest();
    const bool swollen = now.per_flush() >= 4 * static_cast<double>(steadiest.written) /
                                                static_cast<double>(steadiest.flushes + 1);
    return swollen ? StallCause::bulk_wal : StallCause::device;
  }

  void choose() {
    using enum StallCause;
    // One job may be in the way by several kinds of work, which together outweigh another's.
    std::array<double, kStallCauses> weights{};
    for (std::size_t i = 0; i < kStallCauses; ++i) weights[i] = blames_[i].seconds;
    const auto weight = [&](StallCause cause) -> double& {
      return weights[static_cast<std::size_t>(cause)];
    };
    const auto join = [&](StallCause one, StallCause other) {
      if (weight(other) > weight(one)) std::swap(one, other);
      weight(one) += std::exchange(weight(other), 0);
      return one;
    };
    join(checkpoint_write, checkpoint_sync);
    // A job that fills a table needs new segments as it needs WAL.
    const bool own_segments =
        wal_owner_.file.lead >= kLeastBulk && weight(wal_segments) < 1.5 * weight(bulk_wal);
    if (own_segments) weight(bulk_wal) += std::exchange(weight(wal_segments), 0);
    if (weight(wal_segments) >= 0.7 * weight(bulk_wal))
      weight(wal_segments) += std::exchange(weight(bulk_wal), 0);
    join(bulk_wal, bulk_data);
    found_.cause = StallCause(std::ranges::max_element(weights) - weights.begin());

    const Blame& main = blame(found_.cause);
    found_.share = main.seconds / total();
    found_.checkpoint_share =
        (blame(checkpoint_write).seconds + blame(checkpoint_sync).seconds) / total();
    found_.bytes = main.bytes;
    found_.file = found_.cause == bulk_wal ? wal_owner_.file.id : main.file.id;
    if (found_.cause == bulk_wal ? wal_owner_.file.lead == 0 : main.file.lead < main.bytes / 4)
      found_.file = 0;
    for (const auto& [process, seconds] : main.by_process) {
      if (seconds > main.seconds / 2) found_.process = process;
    }
  }

  Limit limit() const {
    const RecordedDevice& device = found_.device;
    if (period_.call->stage == Stage::throttle) return Limit::dirty;
    if (period_.call->stage == Stage::journal) return Limit::journal;
    const double busy = to_seconds(device_work_.busy);
    if (!device.modelled || busy < to_seconds(period_.held_time) / 2) return Limit::unknown;
    const double transfer = static_cast<double>(device_work_.bytes) / device.rate * device.slowdown;
    if (transfer >= busy / 2) return Limit::throughput;
    return device.rotates ? Limit::seeks : Limit::iops;
  }

  Blame& blame(StallCause cause) { return blames_[static_cast<std::size_t>(cause)]; }
  double total() const {
    double seconds = 0;
    for (const Blame& one : blames_) seconds += one.seconds;
    return seconds;
  }

  const Period& period_;
  const Timeline& timeline_;
  const Slices& slices_;
  const Catalog& catalog_;
  TimeRange held_;
  Finding found_;
  std::uint8_t device_ = 0;
  Work device_work_;
  std::map<ProcessId, Work> bulk_;  // with what they wrote in the stall and just before
  Work wal_owner_;                  // the one of them whose WAL it would be
  std::array<Blame, kStallCauses> blames_;
};

}  // namespace

Finding find_cause(const Period& period, const Timeline& timeline, const Catalog& catalog) {
  return CauseFinder(period, timeline, catalog).find();
}

}  // namespace orderfs::stats::explain
