#include "clock/preload/cpu.h"

#include <string.h>
#include <unistd.h>

#include "clock/preload/wait.h"

/* In the host's nanoseconds. */
enum {
  /* Linux's base slice on eight or more cores. A longer charge queues again after each. */
  TIME_SLICE = 3 * 1000 * 1000,
  /* A tick interrupts only a debt of this size, so never a short statement with its locks. */
  LONG_DEBT = 1000 * 1000,
  SMALL_DEBT = 50 * 1000,
  /* In a longer stretch the host may have run something else. */
  UNDISTURBED = 50 * 1000,
  /* Once its looks within one turn add up to this, a thread sleeps that long. */
  NAP = 50 * 1000
};

/*
 * The thread's CPU clock costs a system call, and the monotonic clock next to nothing. So that one
 * times each stretch, and the CPU clock, read every few stretches, bounds the long ones.
 */
enum { STRETCHES_PER_READING = 8 };

static PER_THREAD struct meter {
  int64_t since;     /* by the monotonic clock; 0: paused */
  int64_t accounted; /* the CPU clock's last reading, and all that has been counted since */
  unsigned stretches;
  int64_t debt;
  int64_t paid_until; /* by the virtual clock */
  bool has_request;
  int64_t advance;   /* the cost of its cheapest statement, if that is small */
  int64_t statement; /* what the present one has used */
  timer_t ticker;
} meter;

static PER_THREAD uint64_t polling_turn;
static PER_THREAD int64_t polled;

static bool is_charged(void) { return self != NULL && self->charged && baton_running(page); }

static bool measuring(void) { return is_charged() && page->cpu.statement == 0; }

static int64_t host_time(clockid_t clock) {
  struct timespec time;
  REAL(clock_gettime)(clock, &time);
  return nanoseconds_of(&time);
}

static int64_t slowed(int64_t cost) { return (int64_t)((double)cost * page->cpu.slowdown); }

static void add_use(int64_t used) {
  first_slot->used += used;
  meter.statement += used;
  if (page->cpu.statement == 0) meter.debt += used;
}

static void count_use(void) {
  if (meter.since == 0 || !is_charged()) return;
  const int64_t now = host_time(CLOCK_MONOTONIC);
  int64_t used = now - meter.since;
  meter.since = now;
  if (used > UNDISTURBED) {
    const int64_t most = host_time(CLOCK_THREAD_CPUTIME_ID) - meter.accounted;
    meter.accounted += most;
    if (used > most) used = most > 0 ? most : 0;
  } else {
    meter.accounted += used;
  }
  add_use(used);
}

void cpu_pause(void) {
  KEEP_BATON;
  if (meter.since == 0) return;
  count_use();
  meter.since = 0;
}

void cpu_resume(void) {
  KEEP_BATON;
  if (meter.since != 0 || !is_charged()) return;
  if (meter.stretches++ % STRETCHES_PER_READING == 0) {
    meter.accounted = host_time(CLOCK_THREAD_CPUTIME_ID);
  }
  meter.since = host_time(CLOCK_MONOTONIC);
}

void cpu_enter_file_call(void) {
  cpu_pause();
  if (is_charged()) meter.accounted = host_time(CLOCK_THREAD_CPUTIME_ID);
}

void cpu_leave_file_call(void) {
  if (!is_charged()) return;
  const int64_t used = host_time(CLOCK_THREAD_CPUTIME_ID) - meter.accounted;
  meter.accounted += used;
  meter.stretches = 1;
  add_use(used);
}

/* Takes a core for one slice of the debt, after any that the thread has taken before. */
static void take_slice(void) {
  sleep_until(meter.paid_until);
  const int64_t slice = meter.debt < TIME_SLICE ? meter.debt : TIME_SLICE;
  if (slice <= 0) return;
  meter.debt -= slice;
  meter.paid_until = baton_take_core(page, slowed(slice));
}

static void pay_above(int64_t least) {
  KEEP_BATON;
  if (!measuring()) return;
  count_use();
  if (meter.debt <= least) return;
  for (int64_t slices = meter.debt / TIME_SLICE; slices >= 0 && measuring(); --slices) take_slice();
  sleep_until(meter.paid_until);
}

void cpu_pay(void) { pay_above(SMALL_DEBT); }

int64_t cpu_now(void) {
  KEEP_BATON;
  if (!measuring()) return baton_now(page);
  count_use();
  const int64_t paid_until = meter.paid_until > page->now ? meter.paid_until : page->now;
  return paid_until + (meter.debt > 0 ? slowed(meter.debt) : 0);
}

static void on_tick(int number) {
  (void)number;
  KEEP_ERRNO;
  if (!keeping_baton && meter.since != 0) pay_above(LONG_DEBT);
}

void cpu_begin(void) {
  meter = (struct meter){.advance = SMALL_DEBT};
  self->advance = page->cpu.statement;
  if (measuring()) {
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = CPU_TICK_SIGNAL};
    event._sigev_un._tid = gettid();
    const struct itimerspec period = {{0, LONG_DEBT}, {0, LONG_DEBT}};
    if (sigaction(CPU_TICK_SIGNAL, &action, NULL) != 0 ||
        REAL(timer_create)(CLOCK_THREAD_CPUTIME_ID, &event, &meter.ticker) != 0 ||
        REAL(timer_settime)(meter.ticker, 0, &period, NULL) != 0) {
      give_up("cannot have its CPU time measured:", strerror(errno));
    }
  }
  cpu_resume();
}

void cpu_end(void) {
  pay_above(0);
  cpu_pause();
  if (measuring()) REAL(timer_delete)(meter.ticker);
}

void cpu_charge_request(void) {
  KEEP_BATON;
  if (meter.has_request || !is_charged()) return;
  meter.has_request = true;
  self->answered_on = 0;
  int64_t until = self->computing_until;
  self->computing_until = 0;
  if (until == 0 && !measuring()) until = baton_take_core(page, self->advance);
  sleep_until(until);
  if (until != 0 && measuring()) meter.debt -= meter.advance;
}

bool cpu_charge_answer(uint64_t own_end, uint64_t far_end) {
  const bool first = meter.has_request;
  meter.has_request = false;
  if (first) self->answered_on = own_end;
  if (!measuring()) return false;
  count_use();
  if (first) {
    if (meter.statement < meter.advance) meter.advance = meter.statement;
    self->advance = slowed(meter.advance);
    meter.statement = 0;
  }
  if (first && meter.debt > 0 && meter.debt <= TIME_SLICE && meter.paid_until <= page->now &&
      baton_can_delay(page, far_end)) {
    take_slice();
    baton_delay(page, far_end, meter.paid_until);
    return true;
  }
  pay_above(0);
  return false;
}

void cpu_poll(int64_t cost) {
  if (polling_turn != page->turns) polled = 0;
  polling_turn = page->turns;
  polled += cost;
  if (polled < NAP || self->in_file_call || measuring()) return;
  polled = 0;
  sleep_until(baton_now(page) + NAP);
}
