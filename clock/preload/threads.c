/* Starting, ending and joining threads. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "clock/preload/cpu.h"
#include "clock/preload/timers.h"
#include "clock/preload/wait.h"

struct start {
  void* (*routine)(void*);
  void* argument;
  uint32_t slot;
  sigset_t mask;
};

static pthread_key_t departure;

static struct clock_slot* slot_of(pthread_t thread) {
  for (uint32_t slot = 0; slot < page->used; ++slot) {
    struct clock_slot* other = &page->slots[slot];
    if (other->process == self->process && other->pthread == thread) return other;
  }
  return NULL;
}

/* A key's destructor, however the thread ends. It waits until the last round, for the others. */
static void depart(void* round) {
  if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS) {
    pthread_setspecific(departure, (char*)round + 1);
    return;
  }
  if (!on_clock() || own_slot() == CLOCK_HOST) return;
  block_signals(NULL);
  cpu_end();
  wake_channel(channel_at((void*)pthread_self()));
  /* The others may have gone to sleep before it was set. */
  if (next_timer() != CLOCK_NEVER) baton_signal(page, self->process, 0);
  go_away();
  baton_remove(page, own_slot());
  baton_ring(page, baton_pass(page, own_slot(), false));
}

__attribute__((constructor)) static void make_departure_key(void) {
  pthread_key_create(&departure, depart);
}

static void* start_on_clock(void* subject) {
  go_away();
  const struct start start = *(struct start*)subject;
  if (start.slot != CLOCK_HOST) CLOCK_STORE(page->slots[start.slot].thread, gettid());
  take_slot(start.slot);
  free(subject);
  pthread_setspecific(departure, (void*)1);
  set_signal_mask(&start.mask);
  return start.routine(start.argument);
}

WRAPPER int pthread_create(pthread_t* restrict thread, const pthread_attr_t* restrict attributes,
                           void* (*routine)(void*), void* restrict argument) {
  if (!on_clock()) return REAL(pthread_create)(thread, attributes, routine, argument);
  struct start* start = malloc(sizeof *start);
  if (start == NULL) return EAGAIN;
  sigset_t mask;
  block_signals(&mask);
  const uint32_t slot = slot_for_newcomer();
  *start = (struct start){routine, argument, slot, mask};
  const int error = REAL(pthread_create)(thread, attributes, start_on_clock, start);
  if (error != 0) free(start);
  if (slot != CLOCK_HOST && error != 0) baton_remove(page, slot);
  if (slot != CLOCK_HOST && error == 0) page->slots[slot].pthread = *thread;
  set_signal_mask(&mask);
  return error;
}

static bool has_departed(void* thread) {
  pthread_testcancel();
  return slot_of((pthread_t)thread) == NULL;
}

WRAPPER int pthread_clockjoin_np(pthread_t thread, void** result, clockid_t clock,
                                 const struct timespec* time) {
  if (!on_clock() || thread == pthread_self()) {
    return REAL(pthread_clockjoin_np)(thread, result, clock, time);
  }
  const int timed_out = await(&(struct wait){.call = "pthread_join",
                                             .attempt = has_departed,
                                             .watch = watch_address,
                                             .subject = (void*)thread,
                                             .deadline = deadline_at(clock, time)});
  if (timed_out != 0) return timed_out;
  /* What is left is the host's work of ending a thread, which the watchdog has to excuse. */
  CLOCK_STORE(self->asleep, true);
  const int error = REAL(pthread_join)(thread, result);
  CLOCK_STORE(self->asleep, false);
  return error;
}

WRAPPER int pthread_timedjoin_np(pthread_t thread, void** result, const struct timespec* time) {
  return pthread_clockjoin_np(thread, result, CLOCK_REALTIME, time);
}

WRAPPER int pthread_tryjoin_np(pthread_t thread, void** result) {
  const int error = pthread_timedjoin_np(thread, result, &(struct timespec){0, 0});
  return error == ETIMEDOUT ? EBUSY : error;
}

WRAPPER int pthread_join(pthread_t thread, void** result) {
  return pthread_timedjoin_np(thread, result, NULL);
}

/* The thread acts on it at its next attempt, with the baton. */
WRAPPER int pthread_cancel(pthread_t thread) {
  KEEP_BATON;
  struct clock_slot* target = on_clock() ? slot_of(thread) : NULL;
  if (target != NULL) {
    target->cancelled = true;
    baton_wake(page, target - page->slots);
  }
  return REAL(pthread_cancel)(thread);
}
