#include "fs/engine/core.h"

#include <cassert>

namespace orderfs::fs {
namespace {

// The model may call bytes durable faster than the host takes them. Past this, writers wait.
constexpr Bytes kBacklogLimit = 16 * kMiB;

// Even SIGKILL cannot end a call that the daemon has read, and the kernel tells the daemon only of
// a call's first signal. So we ask this often whether those who have waited long were killed.
constexpr Duration kLongWait = std::chrono::milliseconds(100);

}  // namespace

Core::Core(const scheduler::Settings& settings, trace::Writer& trace, const Surroundings& given)
    : surroundings(given),
      answers(given, trace),
      lander(given, [this](Batch& batch) { land(batch); }),
      store(given.memory_limit, [this](Batch batch) { lander.push(std::move(batch)); }),
      driver(settings, *this, &trace),
      passthrough_(settings.passthrough()) {}

Core::Turn::Turn(Core& core) : core_(core) {
  core.mutex.lock();
  core.advance();
}

Core::Turn::Turn(Core& core, pid_t thread, bool runs_on) : core_(core) {
  core.mutex.lock();
  process = core.identify(thread, runs_on);
}

Core::Turn::~Turn() { core_.leave(for_sync); }

void Core::set_inflow(Inflow* inflow) {
  const Lock lock(mutex);
  inflow_ = inflow;
}

void Core::advance() {
  if (crashed_) return;
  const Time now = surroundings.clock.now();
  if (inflow_ != nullptr) inflow_->drain(now);
  driver.advance(now);
  while (Call* call = waiting.take_due(driver.now())) release(*call);
}

// Advances the model too, but only once the lock is ours to keep.
ProcessId Core::identify(pid_t thread, bool runs_on) {
  if (const auto known = processes_.find(thread, surroundings.clock.now())) {
    advance();
    return *known;
  }
  Processes::Identity identity;
  {
    const Unlock unlock(mutex);
    identity = Processes::inspect(thread, runs_on);
  }
  advance();
  const Processes::Update update = processes_.update(thread, identity, driver.now());
  if (update.changed) {
    perform({.op = trace::Op::process,
             .process = update.id,
             .offset = static_cast<Bytes>(identity.pid),
             .text = identity.title});
  }
  return update.id;
}

void Core::leave(bool for_sync) {
  if (waiting.size() == 0) next_look_at_waiters_ = driver.now() + kLongWait;
  const Time alarm = next_alarm();
  const bool sooner = alarm < alarm_;
  if (sooner) alarm_ = alarm;
  CallList ready = std::move(ready_);
  mutex.unlock();

  lander.start(for_sync && ready.empty());
  if (sooner) surroundings.clock.wake_by(alarm);
  ready.clear_and_dispose([this](Call* call) { answers.finish(*call); });
}

Time Core::next_alarm() const {
  if (crashed_) return Time::max();
  return std::min({driver.machine().next_event().value_or(Time::max()), waiting.next_due(),
                   waiting.size() > 0 ? next_look_at_waiters_ : Time::max()});
}

void Core::tick() {
  std::vector<pid_t> threads;
  {
    const Turn turn(*this);
    alarm_ = Time::max();
    if (driver.now() >= next_look_at_waiters_) threads = long_waiters();
  }
  if (threads.empty()) return;
  surroundings.workers.post([this, threads] {
    for (const pid_t thread : threads) {
      if (surroundings.callers.was_killed(thread)) abandon_calls_of(thread);
    }
  });
}

void Core::perform(const trace::Event& event) {
  if (!crashed_) driver.perform(event);
}

void Core::apply(const scheduler::Settings& settings, std::string_view changes) {
  passthrough_ = settings.passthrough();
  driver.apply(settings, changes);
}

void Core::land_early(FileId file) {
  if (crashed_) return;
  store.retry(file);
  driver.perform({.op = trace::Op::land, .file = file});
}

void Core::on_writeback(scheduler::SegmentId segment, FileId file, Range range) {
  mutex.assume_held();
  store.freeze(segment, file, range);
}

void Core::on_durable(FileId file, std::span<const scheduler::SegmentId> segments,
                      std::uint64_t real_request) {
  mutex.assume_held();
  store.send(file, segments, real_request);
}

void Core::on_issue(const DeviceRequest& request) {
  mutex.assume_held();
  if (request.kind == RequestKind::destage) return;
  ++device_work_.requests;
  device_work_.bytes += request.range.length;
}

void Core::announce_wait(Call& call) {
  call.request =
      surroundings.callers.before_wait(call.request, call.reply(), call.sync != SyncScope::none);
}

void Core::park(Call& call) {
  assert(call.error == 0 && !crashed_);
  announce_wait(call);
  waiting.park(call);
  driver.submit(call.event, call.ticket());
}

void Core::on_done(scheduler::Ticket ticket, Time when, Stage waited_for) {
  mutex.assume_held();
  Call& call = Call::of(ticket);
  if (call.abandoned) return answers.recycle(call);
  waiting.unpark(call);
  call.due = when;
  call.stage = waited_for;
  release(call);
}

void Core::release(Call& call) {
  if (call.fault_delay > Duration::zero() && !crashed_) {
    call.due += std::exchange(call.fault_delay, {});
    announce_wait(call);
    waiting.delay(call);
  } else if (call.error == 0 && needs_lander(call)) {
    lander.push({.waiter = call.ticket()});
  } else {
    conclude(call);
  }
}

bool Core::needs_lander(const Call& call) {
  const FileId file = call.handle->file->id;
  if (call.sync != SyncScope::none) store.retry(call.sync == SyncScope::filesystem ? 0 : file);
  if (call.sync == SyncScope::filesystem) return !lander.idle();
  const bool plain_write = call.event.op == trace::Op::write && call.sync == SyncScope::none;
  if (plain_write && !driver.settings().passthrough()) return store.backlog_bytes() > kBacklogLimit;
  const bool hint_that_waits = call.host_step == Call::HostStep::hint &&
                               !call.has(trace::kFadvise) &&
                               (call.event.detail & ~SYNC_FILE_RANGE_WRITE) != 0;
  if (!plain_write && !hint_that_waits && call.sync == SyncScope::none) return false;
  const HeldFile* held = store.find(file);
  return held != nullptr && held->batches > 0;
}

// All that the call waited for has landed, or has failed to.
void Core::conclude(Call& call) {
  if (call.sync != SyncScope::none && call.error == 0) {
    OpenFile& file = *call.handle->file;
    const HeldFile* held = store.find(file.id);
    if (const int error = file.errors.report(call.handle->errors_seen)) {
      call.fail(error);
    } else if (held != nullptr && !held->failed.empty()) {
      call.fail(held->error);
    } else if (call.sync == SyncScope::filesystem && store.failed_bytes() > 0) {
      call.fail(store.last_error());
    } else if (driver.settings().durability == scheduler::Durability::host) {
      call.host_step = Call::HostStep::sync;
    }
  }
  ready_.push_back(call);
}

void Core::land(Batch& batch) {
  if (!batch.file) {
    const Turn turn(*this);
    return complete(batch);
  }
  OpenFile& file = *batch.file;
  const Lock io(file.io);
  const int error = batch.write();
  const Turn turn(*this);
  if (const auto last = store.settle(batch, error)) {
    {
      const Unlock unlock(mutex);
      if (last->resize) file.backing->truncate(file.size);
      file.backing->set_times({{.tv_nsec = UTIME_OMIT}, last->mtime});
    }
    advance();
  }
  store.retire(batch);
  complete(batch);
}

void Core::complete(const Batch& batch) {
  if (batch.real_request != 0 && !crashed_) driver.complete(batch.real_request);
  if (batch.waiter != 0) conclude(Call::of(batch.waiter));
}

void Core::cancel_delays() {
  for (Call* call : waiting.parked()) call->fault_delay = {};
  while (Call* call = waiting.take_due(Time::max())) release(*call);
}

void Core::lose_power() {
  crashed_ = true;
  for (Call* call : waiting.all()) call->fail(EIO);
  for (Call* call : waiting.parked()) {
    waiting.unpark(*call);
    conclude(*call);
  }
  cancel_delays();
}

std::vector<pid_t> Core::long_waiters() {
  next_look_at_waiters_ = driver.now() + kLongWait;
  std::vector<pid_t> threads;
  for (const Call* call : waiting.all()) {
    const bool waited_long = call->arrived + kLongWait <= driver.now();
    if (waited_long && call->request.thread != 0) threads.push_back(call->request.thread);
  }
  std::sort(threads.begin(), threads.end());
  threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
  return threads;
}

// The bytes of a write stay accepted, and the model goes on with its work. Only the wait ends.
void Core::abandon_calls_of(pid_t thread) {
  // Other processes may be waiting for the kernel's writeback of a shared mapping.
  const auto is_theirs = [thread](const Call& call) {
    return call.request.thread == thread && !call.has(trace::kMapped);
  };
  const Turn turn(*this);
  std::vector<Call*> calls = waiting.take_delayed(is_theirs);
  for (Call* parked : waiting.parked()) {
    if (!is_theirs(*parked)) continue;
    waiting.unpark(*parked);
    calls.push_back(&(answers.new_call() = *parked));
    parked->abandoned = true;
  }
  for (Call* call : calls) {
    if (call->event.op != trace::Op::write || call->sync != SyncScope::none) call->fail(EINTR);
    conclude(*call);
  }
}

}  // namespace orderfs::fs
