#include "clock/host.h"

#include <unistd.h>

#include <cassert>
#include <cstring>
#include <span>

#include "base/error.h"

namespace orderfs {
namespace {

// The segment is removed at once. Linux keeps it, and lets others attach, while anybody has it
// mapped; so nothing is left behind however the run ends.
ClockAttachment make_page(std::optional<uid_t> shared, std::string& id) {
  const int segment = ::shmget(IPC_PRIVATE, sizeof(clock_page), 0600);
  void* address = segment < 0 ? nullptr : ::shmat(segment, nullptr, 0);
  const int error = errno;
  ::shmctl(segment, IPC_RMID, nullptr);
  if (segment < 0 || reinterpret_cast<std::intptr_t>(address) == -1) {
    throw Error("cannot make the virtual clock's shared memory: {}", errno_text(error));
  }
  ClockAttachment page(static_cast<clock_page*>(address));
  if (shared) {
    shmid_ds status{};
    ::shmctl(segment, IPC_STAT, &status);
    status.shm_perm.uid = *shared;
    if (::shmctl(segment, IPC_SET, &status) != 0) {
      throw Error("cannot share the virtual clock with user {}: {}", *shared, errno_text(errno));
    }
  }
  id = std::to_string(segment);
  return page;
}

}  // namespace

ClockHost::ClockHost(const Options& options)
    : page_(make_page(options.shared, id_)), watchdog_(*page_, options.limits) {
  assert(options.cpu.cores >= 1 && options.cpu.cores <= CLOCK_MOST_CORES);
  assert(options.cpu.statement != Duration::zero());
  // PostgreSQL times checkpoints in whole seconds, so the fraction would shape a run.
  const auto today = std::chrono::system_clock::now().time_since_epoch();
  page_->epoch = Duration(std::chrono::floor<std::chrono::seconds>(today)).count();
  page_->random = options.seed;
  page_->cpu.cores = options.cpu.cores;
  page_->cpu.statement = options.cpu.statement.value_or(Duration::zero()).count();
  page_->cpu.slowdown = options.cpu.slowdown;
  page_->slots[CLOCK_HOST] = {.process = ::getpid(), .thread = ::gettid(), .joined = true};
  page_->used = 1;
  page_->magic = ORDERFS_CLOCK_MAGIC;
}

ClockHost::~ClockHost() {
  release();
  CLOCK_STORE(page_->state, CLOCK_CLOSED);
}

void ClockHost::admit(pid_t child, const std::string& program, bool charged) {
  if (running()) baton_admit(page_.get(), child, child, charged, program.c_str());
}

void ClockHost::admit_daemon(pid_t daemon) {
  page_->daemon = daemon;
  page_->slots[baton_admit(page_.get(), daemon, daemon, false, "the daemon")].joined = true;
}

void ClockHost::signalled(pid_t process, int number) {
  if (running()) baton_signal(page_.get(), process, number);
}

void ClockHost::sleep(Duration duration, const std::function<void()>& meanwhile) {
  const std::int64_t deadline = baton_now(page_.get()) + duration.count();
  try {
    do {
      CLOCK_STORE(page_->deadline[CLOCK_HOST], deadline);
      const std::uint32_t next = baton_pass(page_.get(), CLOCK_HOST, false);
      if (next != CLOCK_HOST) baton_ring(page_.get(), next);
      await_baton(meanwhile);
      throw_if_failed();
    } while (baton_now(page_.get()) < deadline);
  } catch (...) {
    release();
    throw;
  }
}

void ClockHost::await_baton(const std::function<void()>& meanwhile) {
  const std::int64_t period = Watchdog::kPeriod.count();
  while (!baton_take(page_.get(), CLOCK_HOST, period)) {
    const std::uint32_t holder = CLOCK_LOAD(page_->holder) % CLOCK_SLOTS;
    const clock_slot& slot = page_->slots[holder];
    // A process keeps the baton until it is dead. Only then are its descriptors closed, and its
    // parent told.
    const pid_t process = slot.process;
    if (process != 0 && baton_process_ended(process, CLOCK_LOAD(slot.exiting) ? period : 0)) {
      if (CLOCK_LOAD(page_->holder) == holder) bury(holder);
    }
    if (baton_host_time() < next_look_) continue;
    next_look_ = baton_host_time() + period / 2;
    watchdog_.look();
    // Whoever passed the baton may have been killed before it could ring.
    if (holder != CLOCK_HOST) baton_ring(page_.get(), holder);
    if (meanwhile) meanwhile();
  }
}

void ClockHost::bury(std::uint32_t holder) {
  const pid_t process = page_->slots[holder].process;
  if (process == page_->daemon) return baton_fail(page_.get(), "the daemon has died");
  if (!page_->slots[holder].joined) return watchdog_.refuse_stranger(page_->slots[holder]);
  const std::string title(page_->last_title,
                          ::strnlen(page_->last_title, sizeof page_->last_title));
  page_->last_title[0] = '\0';
  for (std::uint32_t slot = CLOCK_HOST + 1; slot < CLOCK_SLOTS && slot < page_->used; ++slot) {
    if (page_->slots[slot].process != process) continue;
    used_by_ended_[title] += Duration(page_->slots[slot].used);
    baton_remove(page_.get(), slot);
  }
  baton_wake_all(page_.get());
  const std::uint32_t next = baton_pass(page_.get(), holder, false);
  if (next != CLOCK_HOST) baton_ring(page_.get(), next);
}

void ClockHost::finish() {
  release();
  throw_if_failed();
}

void ClockHost::throw_if_failed() const {
  if (running() || page_->failed == 0) return;
  throw Error("the virtual clock cannot go on: {}",
              std::string_view(page_->failure, ::strnlen(page_->failure, sizeof page_->failure)));
}

ClockAccount ClockHost::account() const {
  return {.jumps = page_->jumps,
          .audits = page_->audits,
          .late_waits = page_->late_waits,
          .outside_calls = CLOCK_LOAD(page_->outside_calls),
          .unseen_waits = watchdog_.unseen_waits(),
          .cpu_busy = Duration(page_->cpu.busy)};
}

std::map<std::string, Duration> ClockHost::cpu_used() const {
  std::map<std::string, Duration> used = used_by_ended_;
  for (const clock_slot& slot :
       std::span(page_->slots, std::min<std::size_t>(page_->used, CLOCK_SLOTS))) {
    if (slot.process != 0 && slot.used != 0) used[title_of(slot)] += Duration(slot.used);
  }
  return used;
}

}  // namespace orderfs
