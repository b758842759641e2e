#include "stats/explain/timeline.h"

#include <fcntl.h>

namespace orderfs::stats::explain {
namespace {

using namespace std::chrono_literals;
using postgres::FileKind;
using postgres::Role;
using trace::Op;

constexpr std::uint64_t kFirstWaits = 20;  // are those of a load that is starting
constexpr std::size_t kNamedWriters = 8;   // of a file, or of a device's cache
// Without a model. A quicker read came from memory, and the others are what a modest disk needs.
constexpr Duration kQuickestMiss = 150us;
constexpr Duration kPresumedRead = 5ms;
constexpr Duration kPresumedWrite = 1ms;

bool starts_writeback(const trace::Event& event) {
  if (event.op != Op::hint) return false;
  if ((event.flags & trace::kFadvise) != 0) return event.detail == POSIX_FADV_DONTNEED;
  return (event.detail & SYNC_FILE_RANGE_WRITE) != 0;
}

// Shares `time` among `parts`, in proportion to their own.
void share_out(Duration time, std::vector<Work>& parts) {
  double sum = 0;
  for (const Work& part : parts) sum += to_seconds(part.busy);
  for (Work& part : parts) {
    part.busy = from_seconds(to_seconds(time) * share(to_seconds(part.busy), sum).value_or(0));
  }
}

}  // namespace

Timeline::Timeline(const Window& window, const trace::Header& header,
                   const std::vector<std::filesystem::path>& latency_logs)
    : walk_(window),
      virtual_time_(header.replayed || header.virtual_clock),
      logs_(latency_logs, Duration(header.started_unix_ns)) {}

void Timeline::add(const trace::Event& event, const Summarizer& summarizer) {
  if (walk_.step(event) == WindowWalk::Place::after) return;
  const bool later = event.time >= slices_.latest().to;
  if (later) {
    add_transactions(event.time);
    reach(event.time);
  }
  const Catalog& catalog = summarizer.catalog();
  Slice& slice = slices_.latest();
  if (later || event.op == Op::mark || event.op == Op::opendir) {
    const std::uint64_t number = summarizer.checkpoints().position_of(event).number;
    if (number > slice.checkpoint.number) slice.checkpoint = {number, event.time};
    if (number != 0) slice.checkpoint.seen = event.time;
  }
  if (trace::is_request(event.op)) return add_request(event, summarizer);
  if (event.op == Op::file) {
    File& file = files_[event.file];
    const bool scratch = catalog.file(event.file).info.kind == FileKind::scratch;
    file.unread = event.length;
    file.new_segment = event.text.find("xlogtemp.") != std::string_view::npos;
    file.temporary = scratch && (event.text.find("pgsql_tmp") != std::string_view::npos ||
                                 event.text.substr(event.text.rfind('/') + 1).starts_with('t'));
  } else if (event.op == Op::process) {
    const Catalog::Process& process = catalog.process(event.process);
    processes_[event.process].vacuums |= process.role == Role::autovacuum;
    if (process.role == Role::backend && !process.title.ends_with(" idle")) {
      processes_[event.process].vacuums = process.title.find(" VACUUM") != std::string::npos;
    }
  } else if (event.op == Op::set) {
    auto changed = std::make_shared<RecordedSettings>(settings());
    changed->apply(event.text);
    modelled_ = changed->modelled();
    slice.settings = std::move(changed);
  } else if (event.op == Op::fault) {
    slice.delayed_by_fault |= event.text.find("delay") != std::string_view::npos;
  } else if (event.op == Op::lost) {
    last_commit_.reset();
  } else if (event.op == Op::remove) {
    files_[event.file].dirty = {};
  } else if (event.op >= Op::read && event.op <= Op::hint && event.outcome.error == 0) {
    add_call(event, summarizer);
  }
}

void Timeline::close() {
  // A load may go on after its last call, but what is much later belongs to another recording.
  add_transactions(walk_.place() == WindowWalk::Place::after
                       ? walk_.end()
                       : std::min(walk_.window().to, slices_.latest().to + 10s));
  while (logs_.next_before(Time::max())) {
    // A line that cannot be read is refused wherever it is.
  }
  slices_.close();
}

void Timeline::reach(Time time) {
  slices_.reach(time);
  if (time < second_ends_) return;
  second_ends_ = time + 1s;
  // A second without a commit says nothing of commits. One of a load that did not read says that
  // its reads cost nothing.
  const bool loaded = std::ranges::any_of(second_, [](const Waits& one) { return one.count != 0; });
  for (const WaitKind kind : kWaitKinds) {
    const Waits waits = std::exchange(second_[kind], {});
    if (kind == WaitKind::read || kind == WaitKind::write ? !loaded : waits.count == 0) continue;
    usual_[kind].worst_of_second.add(waits.worst.delay());
    usual_[kind].total_of_second.add(waits.total);
  }
}

void Timeline::add_transactions(Time until) {
  while (const auto transaction = logs_.next_before(until)) {
    if (transaction->end < Time()) continue;
    reach(transaction->end);
    Wait wait{{transaction->end - transaction->latency, transaction->end}, WaitKind::transaction};
    wait.own = transaction->own;
    add_wait(wait, wait.to);
    slices_.latest().has_clients = true;
  }
}

void Timeline::add_wait(const Wait& wait, Time time) {
  Usual& usual = usual_[wait.kind];
  if (++seen_[wait.kind] == kFirstWaits) usual.under_way = time;
  // A stall may reach into the window from before it.
  if (time + 10s >= walk_.window().from) slices_.add(wait, time);
  if (walk_.place() == WindowWalk::Place::before || time < walk_.begin()) return;
  usual.each.add(wait.length());
  second_[wait.kind].add(wait);
}

// Of a call or a request, with nothing counted yet.
Work Timeline::work_of(const trace::Event& event, const Summarizer& summarizer) {
  const Catalog& catalog = summarizer.catalog();
  const FileKind kind = catalog.file(event.file).info.kind;
  const File& file = files_[event.file];
  const Actor actor = catalog.actor(event);
  const auto task = [&] {
    if (event.file == 0) return Task::kernel;
    if (file.new_segment) return Task::new_segment;
    if (file.temporary) return Task::temporary;
    if (processes_[event.process].vacuums) return Task::vacuum;
    if (event.op == Op::read || event.op == Op::device_read) return Task::read;
    if (actor == Actor::wal) return Task::wal;
    const auto cause = static_cast<Cause>(trace::is_request(event.op) ? event.detail : 0);
    const bool forced = cause == Cause::sync || cause == Cause::hint || cause == Cause::direct;
    if (actor == Actor::checkpointer || (kind == FileKind::relation && cause == Cause::sync)) {
      const postgres::Phase phase = summarizer.checkpoints().position_of(event).phase;
      if (phase == postgres::Phase::syncing) return Task::checkpoint_sync;
      if (actor == Actor::checkpointer) return Task::checkpoint_write;
    }
    const bool foreign = catalog.has_server() && kind == FileKind::other;
    return foreign && cause != Cause::none && !forced ? Task::kernel : Task::data;
  };
  return {.task = task(),
          .device = event.device,
          .process = event.process,
          .until = event.time + event.outcome.duration,
          .file = {event.file, kind == FileKind::wal ? 0 : event.length}};
}

void Timeline::add_request(const trace::Event& event, const Summarizer& summarizer) {
  files_[event.file].device = event.device;
  Work work = work_of(event, summarizer);
  work.busy = event.outcome.service;
  work.bytes = DeviceWork::of(event).bytes();
  const Duration modest = kPresumedWrite + presumed_time(event.length);
  if (settings().is_real(event.device)) work.busy = std::min(work.busy, modest);
  // A flush is the work of those whose writes it makes durable.
  std::vector<Work>& unflushed = unflushed_[event.device];
  if (event.op == Op::device_flush && !unflushed.empty()) {
    share_out(work.busy, unflushed);
    for (Work& part : unflushed) slices_.add(part += {.until = work.until});
    return unflushed.clear();
  }
  slices_.add(work);
  if (event.op != Op::device_write) return;
  add_work(unflushed, {work.task, work.device, work.process, modest}, kNamedWriters);
}

void Timeline::add_call(const trace::Event& event, const Summarizer& summarizer) {
  const Catalog& catalog = summarizer.catalog();
  Process& process = processes_[event.process];
  Work work = work_of(event, summarizer);
  const bool of_wal = catalog.actor(event) == Actor::wal;
  bool scattered = false;
  if (event.op == Op::read || (event.op == Op::write && !of_wal)) {
    const std::pair end(event.file, event.offset + event.length);
    scattered = std::exchange(process.ends[event.op == Op::write], end) !=
                std::pair(event.file, event.offset);
  }
  if (event.op == Op::read) data_size_ += std::exchange(files_[event.file].unread, 0);
  if (scattered && event.op == Op::read) ++process.scattered_reads;
  if (event.op == Op::write) process.written += work.written = event.length;
  if (of_wal && catalog.flushes_wal(event)) process.flushes += work.flushes = 1;
  if (work.written + work.flushes != 0) slices_.add(work);
  if (!modelled_) presume_work(event, work, scattered);
  note_wait(event, catalog, of_wal, scattered);
}

void Timeline::note_wait(const trace::Event& event, const Catalog& catalog, bool of_wal,
                         bool scattered) {
  const Role role = catalog.process(event.process).role;
  const Process& process = processes_[event.process];
  const File& file = files_[event.file];
  const bool client = role == Role::backend || role == Role::logical_worker ||
                      role == Role::io_worker || !catalog.has_server();
  // Whoever writes the WAL holds up every commit, but the checkpointer makes its segments aside.
  const bool on_wal =
      of_wal && role != Role::startup && !(file.new_segment && role == Role::checkpointer);
  // A scan or a bulk load is expected to wait for the device.
  const bool waits =
      on_wal || (client && !process.vacuums && !file.temporary && (scattered || process.regular()));
  const trace::Outcome& outcome = event.outcome;
  Wait wait{{event.time, event.time + outcome.duration}, WaitKind::write, outcome.stage};
  wait.file = event.file;
  if (trace::makes_durable(event) && (on_wal || !catalog.has_server())) {
    wait.kind = on_wal ? WaitKind::commit : WaitKind::sync;
  } else if (waits && event.op == Op::read && !on_wal) {
    wait.kind = WaitKind::read;
  } else if (!waits || event.op != Op::write) {
    return;
  }
  wait.by_host = modelled_ && !virtual_time_ && !settings().is_real(file.device) &&
                 (outcome.stage == Stage::none || outcome.late > outcome.duration / 2);
  add_wait(wait, event.time);
  slices_.latest().has_clients |= client;
  if (client && process.flushes > steadiest_->flushes) steadiest_ = &process;
  if (wait.kind != WaitKind::commit || !client) return;
  const Time previous = std::exchange(processes_[event.process].last_commit, event.time);
  if (!process.regular()) return;
  // Only a client that was there before a silence can have been held up by it.
  if (last_commit_ && previous <= *last_commit_) {
    add_wait({{std::min(*last_commit_, event.time), event.time}, WaitKind::silence}, event.time);
  }
  last_commit_ = wait.to;
}

// Without a model there are only calls. Written bytes are presumed to reach the device at a hint or
// a sync, and to cost no more than a call that waited for them took.
void Timeline::presume_work(const trace::Event& event, Work work, bool scattered) {
  std::vector<Work>& dirty = files_[event.file].dirty;
  const Duration took = event.outcome.duration;
  work.written = work.flushes = 0;
  if (event.op == Op::read || event.op == Op::write) {
    const Duration seek = event.op == Op::read ? kPresumedRead : kPresumedWrite;
    work.bytes = event.length;
    work.busy = presumed_time(event.length) + (scattered ? seek : Duration());
    if (event.op == Op::write && (event.flags & (trace::kDirect | trace::kSynchronous)) == 0) {
      return add_work(dirty, work, kNamedWriters);
    }
    work.busy = std::min(work.busy, took);
    if (event.op == Op::write || took >= kQuickestMiss) slices_.add(work);
    return;
  }
  const bool syncs = trace::is_sync(event.op);
  if (!syncs && !starts_writeback(event)) return;
  Duration presumed{};
  for (const Work& part : dirty) add_time(presumed, part.busy);
  if (syncs && took < presumed) share_out(took, dirty);
  std::erase_if(dirty, [&](Work part) {
    if (!syncs && part.process != event.process && part.process != 0) return false;
    const bool plain = part.task == Task::data || part.task == Task::checkpoint_write;
    if (plain && work.task == Task::checkpoint_sync) part.task = work.task;
    part.until = syncs ? work.until
                       : std::max(work.until, event.time + std::min<Duration>(part.busy, kLeadUp));
    slices_.add(part);
    return true;
  });
}

}  // namespace orderfs::stats::explain
