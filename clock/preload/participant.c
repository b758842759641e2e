#include "clock/preload/participant.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock/preload/cpu.h"
#include "clock/preload/timers.h"

/* A server needs a few seconds to stop in order and remove its shared memory. */
#define LIFE_AFTER_RELEASE (15 * CLOCK_SECOND)

struct clock_page* page;
PER_THREAD struct clock_slot* self;
struct clock_slot* first_slot;
PER_THREAD volatile bool keeping_baton;

static PER_THREAD bool away;
static PER_THREAD uint32_t number;
/* For a thread that starts after the clock was released. */
static PER_THREAD struct clock_slot private_slot;

uint32_t own_slot(void) { return number; }

void block_signals(sigset_t* before) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, before);
}

void set_signal_mask(const sigset_t* mask) {
  KEEP_BATON;
  keep_baton(false);
  pthread_sigmask(SIG_SETMASK, mask, NULL);
}

void give_up(const char* what, const char* call) {
  baton_fail(page, "'%.60s' (pid %d) %s %s", program_invocation_name, getpid(), what, call);
}

void take_slot(uint32_t slot) {
  number = slot;
  if (gettid() == getpid()) first_slot = slot == CLOCK_HOST ? &private_slot : &page->slots[slot];
  if (slot == CLOCK_HOST) {
    private_slot = (struct clock_slot){.process = getpid(), .alarm.due = CLOCK_NEVER};
    come_back(&private_slot);
    return;
  }
  CLOCK_STORE(page->slots[slot].joined, true);
  baton_await(page, slot);
  come_back(&page->slots[slot]);
  cpu_begin();
}

uint32_t slot_for_newcomer(void) {
  if (!baton_running(page)) return CLOCK_HOST;
  const uint32_t slot = baton_admit(page, self->process, 0, self->charged, self->program);
  page->slots[slot].joined = true;
  return slot;
}

struct clock_slot* go_away(void) {
  struct clock_slot* slot = self;
  self = NULL;
  away = true;
  return slot;
}

void come_back(struct clock_slot* slot) {
  self = slot;
  away = false;
}

static void join(void) {
  if (page != NULL) {
    give_up("has a thread that was not started by", "pthread_create");
    take_slot(CLOCK_HOST);
    return;
  }
  go_away();
  baton_syscall = REAL(syscall);
  page = baton_attach(getenv(ORDERFS_CLOCK_VARIABLE));
  if (page == NULL) {
    fprintf(stderr, "%s: cannot join the virtual clock in " ORDERFS_CLOCK_VARIABLE ": %s\n",
            program_invocation_name, strerror(errno));
    baton_syscall(SYS_exit_group, 126);
  }
  sigset_t mask;
  block_signals(&mask);
  take_slot(baton_await_admission(page));
  /* After an exec, the threads of the program before are gone. */
  for (uint32_t slot = CLOCK_HOST + 1; baton_running(page) && slot < page->used; ++slot) {
    if (slot != number && page->slots[slot].process == self->process) baton_remove(page, slot);
  }
  set_signal_mask(&mask);
}

/* Our own fork is away meanwhile. */
static void refuse_other_forks(void) {
  if (self != NULL) give_up("was started inside the C library, as by", "daemon or forkpty");
}

__attribute__((constructor)) static void join_at_start(void) {
  on_clock();
  pthread_atfork(NULL, NULL, refuse_other_forks);
}

bool on_clock(void) {
  if (self == NULL) {
    if (away) return false;
    KEEP_ERRNO;
    join();
  }
  if (CLOCK_LOAD(self->unanswered) != 0 && !self->in_file_call) serve_late_wait();
  return true;
}

static void end_if_abandoned(void) {
  if (CLOCK_LOAD(page->state) == CLOCK_CLOSED ||
      (baton_host_time() - CLOCK_LOAD(page->released_at) > LIFE_AFTER_RELEASE &&
       baton_process_ended(page->slots[CLOCK_HOST].process, 0))) {
    baton_syscall(SYS_kill, getpid(), SIGKILL);
  }
}

void yield_until(int64_t deadline, bool listening) {
  KEEP_ERRNO;
  const int64_t timer = next_timer();
  CLOCK_STORE(page->deadline[number], deadline < timer ? deadline : timer);
  baton_yield(page, number, listening);
  if (!baton_running(page)) {
    end_if_abandoned();
    self->signalled = true;
  }
  ring_due_timers();
}

void sleep_until(int64_t deadline) {
  if (baton_now(page) >= deadline) return;
  sigset_t mask;
  cpu_pause();
  block_signals(&mask);
  while (baton_now(page) < deadline) yield_until(deadline, false);
  cpu_resume();
  set_signal_mask(&mask);
}
