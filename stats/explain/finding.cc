// Follows a stall to the work that was in its way, and that work to whoever caused it.
#include "stats/explain/finding.h"

#include <algorithm>
#include <map>

namespace orderfs::stats::explain {
namespace {

using namespace std::chrono_literals;
using postgres::Role;

constexpr Duration kDirtyLifetime = 35s;     // Linux writes a page back by then
constexpr double kLeastPresumedShare = 0.2;  // of the waiting, for work to account for it

// By Task. That of the WAL is found apart.
constexpr StallCause kCauseOfTask[] = {
    StallCause::bulk_wal,        StallCause::wal_segments, StallCause::checkpoint_write,
    StallCause::checkpoint_sync, StallCause::vacuum,       StallCause::temp_files,
    StallCause::read_misses,     StallCause::writeback,    StallCause::writeback};

double per_commit(const auto& writer) {
  return static_cast<double>(writer.written) / static_cast<double>(writer.flushes + 1);
}

// The work of one cause.
struct Blame : Work {
  std::map<ProcessId, Duration> by_process;

  void add(const Work& work) {
    *this += work;
    add_time(by_process[work.process], work.busy);
  }
  // The process with more than 1/`parts` of it, or 0.
  ProcessId main_process(int parts) const {
    const auto most =
        std::ranges::max_element(by_process, {}, [](const auto& one) { return one.second; });
    return most != by_process.end() && most->second > busy / parts ? most->first : 0;
  }
};

class CauseFinder {
 public:
  CauseFinder(Finding& finding, const Timeline& timeline, const Catalog& catalog)
      : timeline_(timeline),
        catalog_(catalog),
        held_{finding.held.front().from, finding.held.back().to},
        found_(finding) {}

  void find() {
    if (!found_.call) return;
    device_ = timeline_.device_of(found_.call->file);
    look_at_device();
    found_.cause = found_.by_host && !found_.fault ? StallCause::host : StallCause::device;
    if (found_.fault || found_.by_host || found_.slowdown >= 2) return;

    find_wal_owner();
    blame_work_in_the_way();
    if (!found_.device.modelled && total() < kLeastPresumedShare * to_seconds(found_.held_time)) {
      blame_dirty_pages();
      found_.unforced = total() >= to_seconds(found_.held_time);
      if (!found_.unforced) return;
    }
    if (total() > 0) choose();
  }

 private:
  // The stall's slices, and those of the time `before` it.
  std::span<const Slice> during(Duration before) const {
    return timeline_.slices().during({held_.from - before, held_.to});
  }

  void look_at_device() {
    const RecordedSettings* seen = nullptr;
    RecordedDevice now;
    double best = HUGE_VAL;
    for (const Slice& slice : during(kDirtyLifetime)) {
      if (std::exchange(seen, slice.settings.get()) != slice.settings.get())
        now = seen->device(device_);
      if (now.modelled) best = std::min(best, now.cost);
      if (slice.to <= held_.from || now.cost < found_.device.cost) continue;
      found_.device = now;
      found_.slowdown = share(now.cost, best).value_or(1);
    }
    found_.fault = std::ranges::any_of(during({}), &Slice::delayed_by_fault);
  }

  // A bulk writer writes far more for each commit than the steadiest client does. It may be a
  // client's connection at other times, so a recent burst with hardly a commit counts too.
  bool is_bulk(ProcessId id) const {
    const Timeline::Process& process = timeline_.process(id);
    const Role role = catalog_.process(id).role;
    if (id == 0 || role == Role::checkpointer || role == Role::background_writer ||
        role == Role::wal_writer)
      return false;
    const double usual = timeline_.steadiest().regular() ? per_commit(timeline_.steadiest()) : kMiB;
    return process.vacuums ||
           (process.written >= kMiB && per_commit(process) >= std::min<double>(8 * usual, kMiB)) ||
           (recent_.contains(id) && per_commit(recent_.at(id)) >= 2 * kMiB);
  }

  // Others flush a bulk writer's WAL as they commit, so its own tables tell most about it.
  void find_wal_owner() {
    for (const Slice& slice : during(kLeadUp)) {
      for (Work work : slice.work) {
        if (work.task == Task::vacuum) work.written += work.bytes;
        if (work.task == Task::wal || work.task == Task::data || work.task == Task::vacuum)
          recent_[work.process] += work;
      }
    }
    const auto weight = [](const Work& work) { return work.written + 2 * work.file.lead; };
    const Bytes enough = wal_in(held_).written / 10;
    for (auto [id, work] : recent_) {
      work.process = id;
      if (weight(work) > weight(wal_owner_) && is_bulk(id) && work.written >= enough)
        wal_owner_ = work;
    }
  }

  void blame_work_in_the_way() {
    Work all;
    Work wal;
    for (const Slice& slice : during(kDirtyLifetime)) {
      const auto next = std::ranges::upper_bound(found_.held, slice.from, {}, &TimeRange::to);
      for (const Work& work : slice.work) {
        if (next == found_.held.end() || std::max(slice.to, work.until) <= next->from) continue;
        wal.flushes += work.task == Task::wal ? work.flushes : 0;
        // All devices share the dirty limit.
        if (work.device != device_ && !found_.throttled) continue;
        all += work;
        if (work.task == Task::wal) {
          wal += {.busy = work.busy, .bytes = work.bytes};
        } else {
          blames_[cause_of(work)].add(work);
        }
      }
    }
    // What the flushes would have cost anyway was in nobody's way.
    const double usual = to_seconds(timeline_.usual(WaitKind::commit).each.permille(500));
    wal.busy -=
        from_seconds(std::min(to_seconds(wal.busy), usual * static_cast<double>(wal.flushes)));
    wal.process = wal_owner_.process;
    blames_[cause_of_wal()].add(wal);

    const RecordedDevice& device = found_.device;
    if (!device.modelled || all.busy < found_.held_time / 2) return;
    const double transfer = static_cast<double>(all.bytes) / device.rate * device.slowdown;
    found_.limit = device.rotates ? Limit::seeks : Limit::iops;
    if (transfer >= to_seconds(all.busy) / 2) found_.limit = Limit::throughput;
  }

  // The kernel writes dirty pages when it likes, and no call shows it.
  void blame_dirty_pages() {
    std::map<std::uint64_t, Work> sums;
    for (const Slice& slice : during(kDirtyLifetime)) {
      for (Work work : slice.work) {
        if (work.task == Task::checkpoint_sync) {
          const bool own = catalog_.process(work.process).role == Role::checkpointer;
          work.task = own ? Task::checkpoint_write : Task::data;
        }
        if (work.task != Task::wal)
          sums.try_emplace(work.key(), Work{work.task, 0, work.process}).first->second += work;
      }
    }
    blames_ = {};
    for (auto& [key, work] : sums) {
      work.bytes = work.written - std::min(work.written, work.bytes);
      work.busy = presumed_time(work.bytes);
      blames_[cause_of(work)].add(work);
    }
  }

  StallCause cause_of(const Work& work) const {
    const Actor actor = catalog_.actor(catalog_.process(work.process), catalog_.file(work.file.id));
    const bool has_role = actor >= Actor::first_named && actor < Actor::filesystem;
    const bool of_tables = work.task == Task::data || work.task == Task::checkpoint_sync;
    if (of_tables && (has_role || is_bulk(work.process))) return StallCause::bulk_data;
    return kCauseOfTask[static_cast<std::size_t>(work.task)];
  }

  Work wal_in(TimeRange range) const {
    Work wal;
    for (const Slice& slice : timeline_.slices().during(range)) {
      for (const Work& work : slice.work) {
        if (work.task == Task::wal) wal += work;
      }
    }
    return wal;
  }

  StallCause cause_of_wal() const {
    if (wal_owner_.process != 0) {
      return timeline_.process(wal_owner_.process).vacuums ? StallCause::vacuum
                                                           : StallCause::bulk_wal;
    }
    // Full pages swell every commit from the moment at which a checkpoint begins, and not before.
    const Time began = found_.checkpoint.began;
    const double now = per_commit(wal_in(held_));
    const double before = per_commit(wal_in({began - kLeadUp, began - 100ms}));
    const double after = per_commit(wal_in({began, began + kLeadUp}));
    if (found_.checkpoint.number != 0 && std::min(after, now) >= 1.5 * before)
      return StallCause::full_page_writes;
    return now >= 4 * per_commit(timeline_.steadiest()) ? StallCause::bulk_wal : StallCause::device;
  }

  // One job may be in the way by several kinds of work, which together outweigh another's. The
  // first kind names the job, if it is `factor` times the second or more.
  void join(StallCause first, StallCause second, double factor) {
    if (to_seconds(blames_[first].busy) < factor * to_seconds(blames_[second].busy))
      std::swap(first, second);
    for (const auto& [process, time] : blames_[second].by_process)
      add_time(blames_[first].by_process[process], time);
    blames_[first] += std::exchange(blames_[second], {});
  }

  void choose() {
    using enum StallCause;
    const double all = total();
    if (blames_[bulk_data].main_process(3) == 0 && catalog_.has_server())
      join(writeback, bulk_data, 0);
    join(checkpoint_write, checkpoint_sync, 1);
    // A job that fills a table needs new segments as it needs WAL, and writes its pages twice.
    join(wal_segments, bulk_wal, wal_owner_.file.lead >= kMiB ? 1.5 : 0.7);
    join(bulk_wal, bulk_data, 0.5);
    // Much WAL starts a checkpoint. If the server does not say why one began, the order does.
    const std::string& why = found_.checkpoint_cause;
    found_.checkpoint_follows =
        wal_owner_.process != 0 && to_seconds(blames_[bulk_wal].busy) >= all / 5 &&
        (why.empty() ? found_.checkpoint.began > held_.from
                     : why == "wal" && found_.checkpoint.began >= held_.from - kLeadUp);
    const StallCause phase =
        blames_[checkpoint_sync].busy > Duration() ? checkpoint_sync : checkpoint_write;
    found_.checkpoint_share = to_seconds(blames_[phase].busy) / all;
    found_.process = blames_[bulk_wal].main_process(2);
    if (found_.checkpoint_follows) blames_[bulk_wal] += std::exchange(blames_[phase], {});
    const auto main = std::ranges::max_element(blames_, {}, &Blame::busy);
    found_.cause = StallCause(main - blames_.begin());
    found_.share = to_seconds(main->busy) / all;
    found_.bytes = main->bytes;
    found_.checkpoint_follows &= found_.cause == bulk_wal;
    if (found_.cause != bulk_wal) found_.process = main->main_process(2);
    found_.by_backend = catalog_.process(main->main_process(16)).role == Role::backend;
    found_.of_sorts = catalog_.file(main->file.id).path.find("pgsql_tmp") != std::string::npos;
    if (main->file.lead >= main->bytes / 4) found_.file = main->file.id;
    if (found_.cause == bulk_wal)
      found_.file = wal_owner_.file.lead >= kMiB ? wal_owner_.file.id : 0;
  }

  double total() const {
    double seconds = 0;
    for (const Blame& one : blames_) seconds += to_seconds(one.busy);
    return seconds;
  }

  const Timeline& timeline_;
  const Catalog& catalog_;
  TimeRange held_;
  Finding& found_;
  std::uint8_t device_ = 0;
  std::map<ProcessId, Work> recent_;  // what each wrote in the stall and just before
  Work wal_owner_;                    // the bulk writer among them whose WAL it would be
  ByCause<Blame> blames_{};
};

}  // namespace

void find_cause(Finding& finding, const Timeline& timeline, const Catalog& catalog) {
  CauseFinder(finding, timeline, catalog).find();
}

}  // namespace orderfs::stats::explain
