#include "shim/clock/cpu.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "shim/clock/wait.h"

enum {
  /* Linux's base slice on eight or more cores. A longer measured charge queues again after each. */
  TIME_SLICE = 3 * 1000 * 1000,
  /* After this many looks within one turn, the thread sleeps about as long as they would take. */
  POLLS_PER_NAP = 1000,
  POLL_COST = 50
};

static PER_THREAD bool has_request;
static PER_THREAD int64_t resumed_at; /* by the thread's CPU clock; 0: paused */
static PER_THREAD int64_t uncharged;
static PER_THREAD uint64_t polling_turn;
static PER_THREAD int polls;

static bool measuring(void) { return self->charged && page->cpu.statement == 0; }

static int64_t thread_cpu_time(void) {
  struct timespec time;
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return nanoseconds_of(&time);
}

static bool has_stated_cost(void) {
  return self->charged && page->cpu.statement != 0 && baton_running(page);
}

void cpu_charge_request(void) {
  if (has_request || !has_stated_cost()) return;
  has_request = true;
  self->answered_on = 0;
  const int64_t until = self->computing_until != 0 ? self->computing_until
                                                   : baton_take_core(page, page->cpu.statement);
  self->computing_until = 0;
  if (page->now < until) sleep_until(until);
}

void cpu_charge_answer(uint64_t channel) {
  if (has_request) self->answered_on = channel;
  has_request = false;
  cpu_charge_measured();
}

void cpu_pause(void) {
  if (!measuring() || resumed_at == 0) return;
  uncharged += thread_cpu_time() - resumed_at;
  resumed_at = 0;
}

void cpu_resume(void) {
  if (measuring()) resumed_at = thread_cpu_time();
}

void cpu_charge_measured(void) {
  if (!measuring()) return;
  cpu_pause();
  int64_t cost = uncharged;
  uncharged = 0;
  for (; cost > 0 && baton_running(page); cost -= TIME_SLICE) {
    sleep_until(baton_take_core(page, cost < TIME_SLICE ? cost : TIME_SLICE));
  }
  cpu_resume();
}

void cpu_charge_long_run(void) {
  if (uncharged >= TIME_SLICE) cpu_charge_measured();
}

void cpu_poll(void) {
  if (polling_turn != page->turns) polls = 0;
  polling_turn = page->turns;
  if (++polls < POLLS_PER_NAP || self->in_file_call) return;
  polls = 0;
  sleep_until(baton_now(page) + POLLS_PER_NAP * POLL_COST);
}
