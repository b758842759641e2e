#include "clock/baton.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  NOBODY = CLOCK_SLOTS,
  /* One sleeper is audited after this many jumps, or this much time, whichever comes first. */
  JUMPS_PER_AUDIT = 256,
  TIME_PER_AUDIT = 100 * 1000 * 1000,
  RELEASED_NAP = 1000 * 1000,
  ADMISSION_NAP = 200 * 1000
};

long (*baton_syscall)(long number, ...) = syscall;

static uint64_t bit_of(uint32_t slot) { return UINT64_C(1) << (slot % 64); }

/* Bounded, because the daemon and the host may have more rights than others who write here. */
static uint32_t slots_used(const struct clock_page* page) {
  return page->used < CLOCK_SLOTS ? page->used : CLOCK_SLOTS;
}

static uint32_t words_used(const struct clock_page* page) { return (slots_used(page) + 63) / 64; }

struct timespec timespec_of(int64_t time) {
  return (struct timespec){time / CLOCK_SECOND, time % CLOCK_SECOND};
}

struct clock_page* baton_attach(const char* id) {
  char* end = NULL;
  const int segment = id == NULL ? -1 : (int)strtol(id, &end, 10);
  struct shmid_ds status;
  errno = EINVAL;
  if (end == id || *end != '\0' || shmctl(segment, IPC_STAT, &status) != 0) return NULL;
  errno = EPROTO;
  if (status.shm_segsz != sizeof(struct clock_page)) return NULL;
  struct clock_page* page = shmat(segment, NULL, 0);
  if ((intptr_t)page == -1) return NULL;
  if (page->magic == ORDERFS_CLOCK_MAGIC) return page;
  shmdt(page);
  errno = EPROTO;
  return NULL;
}

int64_t baton_host_time(void) {
  struct timespec time;
  baton_syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  return time.tv_sec * CLOCK_SECOND + time.tv_nsec;
}

bool baton_running(const struct clock_page* page) {
  return CLOCK_LOAD(page->state) == CLOCK_RUNNING;
}

int64_t baton_now(const struct clock_page* page) {
  const int64_t now = CLOCK_LOAD(page->now);
  return baton_running(page) ? now : now + baton_host_time() - CLOCK_LOAD(page->released_at);
}

bool baton_process_ended(pid_t process, int64_t patience) {
  struct pollfd watch = {.fd = (int)baton_syscall(SYS_pidfd_open, process, 0), .events = POLLIN};
  if (watch.fd < 0) return errno == ESRCH;
  struct timespec limit = timespec_of(patience);
  const bool ended = baton_syscall(SYS_ppoll, &watch, 1, &limit, NULL, 0) > 0;
  baton_syscall(SYS_close, watch.fd);
  return ended;
}

void baton_futex_wait(uint32_t* word, uint32_t seen, int64_t patience) {
  const struct timespec limit = timespec_of(patience);
  baton_syscall(SYS_futex, word, FUTEX_WAIT, seen, &limit, NULL, 0);
}

void baton_futex_wake(uint32_t* word) {
  baton_syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void baton_ring(struct clock_page* page, uint32_t slot) {
  __atomic_add_fetch(&page->slots[slot].bell, 1, __ATOMIC_SEQ_CST);
  baton_futex_wake(&page->slots[slot].bell);
}

void baton_release(struct clock_page* page) {
  int64_t unset = 0;
  __atomic_compare_exchange_n(&page->released_at, &unset, baton_host_time(), false,
                              __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  uint32_t running = CLOCK_RUNNING;
  if (!__atomic_compare_exchange_n(&page->state, &running, CLOCK_RELEASED, false, __ATOMIC_SEQ_CST,
                                   __ATOMIC_SEQ_CST)) {
    return;
  }
  for (uint32_t slot = 0; slot < slots_used(page); ++slot) baton_ring(page, slot);
}

void baton_fail(struct clock_page* page, const char* format, ...) {
  if (!baton_running(page) || __atomic_exchange_n(&page->failed, 1, __ATOMIC_SEQ_CST)) return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(page->failure, sizeof page->failure, format, arguments);
  va_end(arguments);
  baton_release(page);
}

uint32_t baton_admit(struct clock_page* page, pid_t process, pid_t thread, bool charged,
                     const char* program) {
  uint32_t slot = CLOCK_HOST + 1;
  while (slot < slots_used(page) && page->slots[slot].process != 0) ++slot;
  if (slot == CLOCK_SLOTS) {
    baton_fail(page, "more than %d processes and threads are on the clock", CLOCK_SLOTS);
    return CLOCK_HOST;
  }
  struct clock_slot* entry = &page->slots[slot];
  *entry = (struct clock_slot){
      .process = process, .charged = charged, .asleep = true, .alarm.due = CLOCK_NEVER};
  snprintf(entry->program, sizeof entry->program, "%s", program);
  CLOCK_STORE(page->deadline[slot], CLOCK_NEVER);
  page->newborn[slot / 64] |= bit_of(slot);
  if (slot >= page->used) page->used = slot + 1;
  CLOCK_STORE(entry->thread, thread); /* last: a new program is looking for it */
  return slot;
}

uint32_t baton_await_admission(struct clock_page* page) {
  const pid_t process = getpid();
  while (baton_running(page)) {
    for (uint32_t slot = CLOCK_HOST + 1; slot < slots_used(page); ++slot) {
      if (CLOCK_LOAD(page->slots[slot].thread) == process) return slot;
    }
    uint32_t never_rung = 0;
    baton_futex_wait(&never_rung, 0, ADMISSION_NAP);
    if (baton_process_ended(page->slots[CLOCK_HOST].process, 0)) baton_release(page);
  }
  return CLOCK_HOST;
}

static void stop_waiting(struct clock_page* page, uint32_t slot) {
  page->runnable[slot / 64] &= ~bit_of(slot);
  page->newborn[slot / 64] &= ~bit_of(slot);
  page->listening[slot / 64] &= ~bit_of(slot);
}

void baton_remove(struct clock_page* page, uint32_t slot) {
  page->slots[slot].process = page->slots[slot].thread = 0;
  CLOCK_STORE(page->deadline[slot], CLOCK_NEVER);
  stop_waiting(page, slot);
}

/* Fibonacci hashing, since addresses and inode numbers differ in few bits. */
static uint32_t index_of(uint64_t channel) {
  return (channel * UINT64_C(0x9e3779b97f4a7c15) >> 40) % CLOCK_CHANNELS;
}

void baton_watch(struct clock_page* page, uint32_t slot, uint64_t channel) {
  page->channels[index_of(channel)].watchers[slot / 64] |= bit_of(slot);
}

int64_t baton_take_core(struct clock_page* page, int64_t cost) {
  struct clock_cpu* cpu = &page->cpu;
  const uint32_t cores = cpu->cores < CLOCK_MOST_CORES ? cpu->cores : CLOCK_MOST_CORES;
  int64_t* core = cpu->free_at;
  for (uint32_t other = 1; other < cores && page->now < *core; ++other) {
    if (cpu->free_at[other] < *core) core = &cpu->free_at[other];
  }
  *core = (*core > page->now ? *core : page->now) + cost;
  cpu->busy += cost;
  return *core;
}

static void wake_by(struct clock_page* page, uint32_t slot, int64_t time) {
  if (time < CLOCK_LOAD(page->deadline[slot])) CLOCK_STORE(page->deadline[slot], time);
}

/* A server that gets a request would wake only to wait for a core. This saves it that turn. */
static void start_statement(struct clock_page* page, uint32_t slot) {
  struct clock_slot* server = &page->slots[slot];
  server->answered_on = 0;
  server->computing_until = baton_take_core(page, server->advance);
  page->listening[slot / 64] &= ~bit_of(slot);
  wake_by(page, slot, server->computing_until);
}

void baton_wake_channel(struct clock_page* page, uint64_t channel) {
  struct clock_channel* entry = &page->channels[index_of(channel)];
  ++entry->wakes;
  for (uint32_t word = 0; word < words_used(page); ++word) {
    if (entry->watchers[word] == 0) continue;
    for (uint64_t woken = entry->watchers[word] & page->listening[word]; woken != 0;
         woken &= woken - 1) {
      const uint32_t slot = word * 64 + __builtin_ctzll(woken);
      if (page->slots[slot].answered_on == channel) {
        start_statement(page, slot);
      } else {
        page->runnable[word] |= bit_of(slot);
      }
    }
    entry->watchers[word] = 0;
  }
}

void baton_accept_delay(struct clock_page* page, uint64_t channel) {
  struct clock_channel* entry = &page->channels[index_of(channel)];
  if (entry->delayed_until > page->now) return;
  entry->delayed = channel;
  entry->delayed_until = 0;
}

bool baton_can_delay(const struct clock_page* page, uint64_t channel) {
  const struct clock_channel* entry = &page->channels[index_of(channel)];
  return entry->delayed == channel && entry->delayed_until == 0;
}

void baton_delay(struct clock_page* page, uint64_t channel, int64_t until) {
  struct clock_channel* entry = &page->channels[index_of(channel)];
  ++entry->wakes;
  entry->delayed_until = until;
  for (uint32_t word = 0; word < words_used(page); ++word) {
    for (uint64_t left = entry->watchers[word] & page->listening[word]; left != 0;
         left &= left - 1) {
      wake_by(page, word * 64 + __builtin_ctzll(left), until);
    }
  }
}

int64_t baton_delayed_until(const struct clock_page* page, uint64_t channel) {
  const struct clock_channel* entry = &page->channels[index_of(channel)];
  return entry->delayed == channel && entry->delayed_until > baton_now(page) ? entry->delayed_until
                                                                             : 0;
}

uint64_t baton_news(const struct clock_page* page, uint64_t channel) {
  return 1 + page->channels[index_of(channel)].wakes + page->general_wakes;
}

void baton_wake(struct clock_page* page, uint32_t slot) {
  page->runnable[slot / 64] |= bit_of(slot) & page->listening[slot / 64];
}

void baton_signal(struct clock_page* page, pid_t process, int number) {
  if (process == 0) ++page->general_wakes;
  for (uint32_t slot = 0; slot < slots_used(page); ++slot) {
    if (process != 0 && page->slots[slot].process != process) continue;
    page->slots[slot].signalled = true;
    ++page->slots[slot].signals;
    baton_wake(page, slot);
    /* It ends any wait. The host finds the corpse when the baton comes to it. */
    if (number == SIGKILL) page->runnable[slot / 64] |= bit_of(slot);
  }
}

void baton_wake_all(struct clock_page* page) {
  ++page->general_wakes;
  for (uint32_t slot = 0; slot < slots_used(page); ++slot) {
    if (page->slots[slot].process == 0) continue;
    page->slots[slot].signalled = true;
    page->slots[slot].audited = false;
    page->runnable[slot / 64] |= bit_of(slot);
  }
}

/* The first member of `set` that follows `slot`, going round. */
static uint32_t next_in(const struct clock_page* page, const uint64_t* set, uint32_t slot) {
  const uint32_t words = words_used(page);
  uint32_t word = slot / 64 < words ? slot / 64 : 0;
  uint64_t members = set[word] & ~(2 * bit_of(slot) - 1);
  for (uint32_t step = 0; members == 0 && step < words; ++step) {
    word = word + 1 == words ? 0 : word + 1;
    members = set[word];
  }
  return members == 0 ? NOBODY : word * 64 + __builtin_ctzll(members);
}

/* Before a jump, has one sleeper look whether it could have run (clock/preload/wait.c). */
static bool audit(struct clock_page* page) {
  if (page->jumps % JUMPS_PER_AUDIT != 0 && page->now - page->audited_at < TIME_PER_AUDIT) {
    return false;
  }
  if (page->audited_at == page->now) return false;
  page->audited_at = page->now;
  const uint32_t slot = next_in(page, page->listening, page->last_audited);
  if (slot == NOBODY) return false;
  page->last_audited = slot;
  page->slots[slot].audited = page->slots[slot].signalled = true;
  ++page->audits;
  baton_wake(page, slot);
  return true;
}

/* Nobody is runnable. Finds those whose wait is over, and failing that moves time. */
static void wake_due(struct clock_page* page) {
  const uint32_t used = slots_used(page);
  bool found = false;
  for (uint32_t word = 0; word < words_used(page); ++word) {
    if (CLOCK_LOAD(page->let_go[word]) == 0) continue;
    page->runnable[word] |= __atomic_exchange_n(&page->let_go[word], 0, __ATOMIC_ACQ_REL);
    found = true;
  }
  if (found) return;

  int64_t earliest = CLOCK_NEVER;
  for (uint32_t slot = 0; slot < used; ++slot) {
    const int64_t deadline = CLOCK_LOAD(page->deadline[slot]);
    if (deadline < earliest) earliest = deadline;
  }
  if (earliest == CLOCK_NEVER) {
    baton_fail(page, "everybody on the clock waits for somebody else");
    return;
  }
  if (earliest > page->now) {
    if (audit(page)) return;
    CLOCK_STORE(page->now, earliest);
    ++page->jumps;
  }
  const int64_t now = page->now;
  for (uint32_t slot = 0; slot < used; ++slot) {
    if (CLOCK_LOAD(page->deadline[slot]) <= now) page->runnable[slot / 64] |= bit_of(slot);
  }
}

/*
 * The runnable take turns in the order of their slots, going round, and not in the order in which
 * they were woken. That is what makes a needless wake-up harmless. Newcomers go first, because
 * PostgreSQL spins, with no call at all, until a parallel worker that was forked has attached.
 */
uint32_t baton_pass(struct clock_page* page, uint32_t slot, bool listening) {
  if (listening) page->listening[slot / 64] |= bit_of(slot);
  uint32_t next = slot;
  while (baton_running(page)) {
    const uint32_t newborn = next_in(page, page->newborn, next);
    next = newborn != NOBODY ? newborn : next_in(page, page->runnable, next);
    if (next == NOBODY) {
      wake_due(page);
      next = page->jumps % slots_used(page); /* so that no slot always wins a tie */
      continue;
    }
    stop_waiting(page, next);
    if (page->slots[next].process == 0) continue;
    if (next != slot) CLOCK_STORE(page->slots[slot].asleep, true);
    CLOCK_STORE(page->turns, page->turns + 1);
    CLOCK_STORE(page->holder, next);
    return next;
  }
  return CLOCK_HOST;
}

bool baton_take(struct clock_page* page, uint32_t slot, int64_t patience) {
  struct clock_slot* self = &page->slots[slot];
  const uint32_t bell = CLOCK_LOAD(self->bell);
  if (!baton_running(page)) {
    baton_futex_wait(&self->bell, bell, RELEASED_NAP);
    return true;
  }
  if (CLOCK_LOAD(page->holder) != slot) baton_futex_wait(&self->bell, bell, patience);
  if (CLOCK_LOAD(page->holder) != slot) return !baton_running(page);
  CLOCK_STORE(self->asleep, false);
  return true;
}

void baton_await(struct clock_page* page, uint32_t slot) {
  while (!baton_take(page, slot, CLOCK_SECOND)) {
    if (baton_process_ended(page->slots[CLOCK_HOST].process, 0)) baton_release(page);
  }
}

void baton_yield(struct clock_page* page, uint32_t slot, bool listening) {
  if (baton_running(page)) {
    const uint32_t next = baton_pass(page, slot, listening);
    if (next == slot) return;
    baton_ring(page, next);
  }
  baton_await(page, slot);
}
