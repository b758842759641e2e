/*
 * Futexes, and the condition variables and barriers that are built like them. The C library has no
 * way to try these without waiting. A waiter notes its object in its slot.
 */
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>

#include "clock/preload/wait.h"

enum { SHARED_KEYS = 8192 }; /* no address is this low */

static uintptr_t key_of(const void* object, bool shared) {
  return shared ? channel_at(object) : (uintptr_t)object;
}

static bool is_notified(void* unused) {
  (void)unused;
  return self->condition == 0 || self->cancelled || !baton_running(page);
}

/* Returns 0, ETIMEDOUT or EINTR. As is allowed, it may return 0 for no reason. */
static int await_notice(const char* call, uintptr_t key, int64_t deadline,
                        enum interruption interruption) {
  self->condition = key;
  self->condition_since = page->now;
  if (!baton_running(page)) sleep_until(baton_now(page) + 1);
  const int error = await(&(struct wait){
      .call = call, .attempt = is_notified, .deadline = deadline, .interruption = interruption});
  const bool notified = self->condition == 0;
  self->condition = 0;
  self->cancelled = false;
  return notified ? 0 : baton_now(page) >= deadline ? ETIMEDOUT : error;
}

/* Notifies those who have waited longest, and says how many. A shared key may be another object's.
 */
static int notify(uintptr_t key, int most) {
  KEEP_BATON;
  const bool shared = key < SHARED_KEYS;
  int count = 0;
  for (; shared || count < most; ++count) {
    struct clock_slot* first = NULL;
    for (struct clock_slot* other = page->slots; other < page->slots + page->used; ++other) {
      if (other->condition != key || (!shared && other->process != self->process)) continue;
      if (first == NULL || other->condition_since < first->condition_since) first = other;
    }
    if (first == NULL) break;
    first->condition = 0;
    baton_wake(page, first - page->slots);
  }
  return count;
}

long futex_on_clock(uint32_t* word, int operation, uint32_t value, const struct timespec* time) {
  KEEP_BATON;
  const uintptr_t key = key_of(word, !(operation & FUTEX_PRIVATE_FLAG));
  const int command = operation & FUTEX_CMD_MASK;
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
    return notify(key, command == FUTEX_WAKE && value < INT_MAX ? (int)value : INT_MAX);
  }
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) {
    give_up("uses an operation that the clock does not know, on a", "futex");
    return fail_with(ENOSYS);
  }
  if (!is_valid_time(time)) return fail_with(EINVAL);
  const clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  const int64_t deadline = command == FUTEX_WAIT ? deadline_after(time) : deadline_at(clock, time);
  const int error =
      CLOCK_LOAD(*word) != value ? EAGAIN : await_notice("futex", key, deadline, UNLESS_RESTARTING);
  return error == 0 ? 0 : fail_with(error);
}

/* Where the C library keeps a variable's attributes. */
static bool has_attribute(const pthread_cond_t* condition, unsigned bit) {
  return condition->__data.__wrefs & bit;
}
enum { IS_SHARED = 1, IS_MONOTONIC = 2 };

WRAPPER int pthread_cond_clockwait(pthread_cond_t* restrict condition,
                                   pthread_mutex_t* restrict mutex, clockid_t clock,
                                   const struct timespec* restrict time) {
  if (!on_clock()) return REAL(pthread_cond_clockwait)(condition, mutex, clock, time);
  KEEP_BATON;
  const int refused = pthread_mutex_unlock(mutex);
  if (refused != 0) return refused;
  const uintptr_t key = key_of(condition, has_attribute(condition, IS_SHARED));
  const int error = await_notice("pthread_cond_wait", key, deadline_at(clock, time), BY_NO_SIGNAL);
  pthread_mutex_lock(mutex);
  pthread_testcancel();
  return error;
}

WRAPPER int pthread_cond_wait(pthread_cond_t* restrict condition, pthread_mutex_t* restrict mutex) {
  if (!on_clock()) return REAL(pthread_cond_wait)(condition, mutex);
  return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC,
                                &(struct timespec){INT64_MAX, 0});
}

WRAPPER int pthread_cond_timedwait(pthread_cond_t* restrict condition,
                                   pthread_mutex_t* restrict mutex,
                                   const struct timespec* restrict time) {
  const bool monotonic = has_attribute(condition, IS_MONOTONIC);
  return pthread_cond_clockwait(condition, mutex, monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME,
                                time);
}

WRAPPER int pthread_cond_signal(pthread_cond_t* condition) {
  if (self != NULL) notify(key_of(condition, has_attribute(condition, IS_SHARED)), 1);
  return REAL(pthread_cond_signal)(condition);
}

WRAPPER int pthread_cond_broadcast(pthread_cond_t* condition) {
  if (self != NULL) notify(key_of(condition, has_attribute(condition, IS_SHARED)), INT_MAX);
  return REAL(pthread_cond_broadcast)(condition);
}

/* It lives in the memory of the pthread_barrier_t. */
struct __attribute__((may_alias)) barrier {
  uint64_t arrivals;
  uint64_t size;
};
_Static_assert(sizeof(struct barrier) <= sizeof(pthread_barrier_t), "a barrier has to fit");

struct barrier_call {
  struct barrier* barrier;
  uint64_t opens_at;
};

static bool is_open(void* subject) {
  const struct barrier_call* call = subject;
  return CLOCK_LOAD(call->barrier->arrivals) >= call->opens_at;
}

static void watch_barrier(void* subject) {
  watch_address(((struct barrier_call*)subject)->barrier);
}

WRAPPER int pthread_barrier_init(pthread_barrier_t* restrict barrier,
                                 const pthread_barrierattr_t* restrict attributes, unsigned size) {
  (void)attributes;
  *(struct barrier*)barrier = (struct barrier){0, size};
  return size == 0 ? EINVAL : 0;
}

WRAPPER int pthread_barrier_destroy(pthread_barrier_t* barrier) {
  (void)barrier;
  /* Those who were let through look at its memory once more, in this instant. */
  if (on_clock()) sleep_until(baton_now(page) + 1);
  return 0;
}

WRAPPER int pthread_barrier_wait(pthread_barrier_t* memory) {
  if (!on_clock()) return EINVAL;
  struct barrier* barrier = (struct barrier*)memory;
  const uint64_t before = __atomic_fetch_add(&barrier->arrivals, 1, __ATOMIC_ACQ_REL);
  struct barrier_call call = {barrier, (before / barrier->size + 1) * barrier->size};
  if (before + 1 == call.opens_at) {
    wake_channel(channel_at(barrier));
    return PTHREAD_BARRIER_SERIAL_THREAD;
  }
  await(&(struct wait){.call = "pthread_barrier_wait",
                       .attempt = is_open,
                       .watch = watch_barrier,
                       .subject = &call,
                       .deadline = CLOCK_NEVER});
  return 0;
}
