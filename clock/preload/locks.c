/*
 * Semaphores, mutexes, spinlocks and read-write locks. The real object keeps the state. An
 * allocator may lock before the library can join, so these never join.
 */
#include <pthread.h>
#include <semaphore.h>

#include "clock/preload/cpu.h"
#include "clock/preload/wait.h"

struct lock_call {
  int (*attempt)(void* lock); /* returns 0 or an errno */
  void* lock;
  uint64_t channel;
  int result;
};

static bool try_lock_call(void* subject) {
  struct lock_call* call = subject;
  call->result = call->attempt(call->lock);
  return call->result != EBUSY;
}

static void watch_lock(void* subject) { watch_channel(((struct lock_call*)subject)->channel); }

/*
 * A server has too many semaphores for channel_at to tell apart. So sem_init leaves a channel in
 * the last word, which the C library does not use. One from sem_open has 0 there.
 */
typedef uint64_t __attribute__((may_alias)) semaphore_word;
_Static_assert(sizeof(sem_t) == 4 * sizeof(semaphore_word), "the C library uses two words");

static int try_semaphore(void* semaphore) {
  pthread_testcancel();
  return REAL(sem_trywait)(semaphore) == 0 ? 0 : errno == EAGAIN ? EBUSY : errno;
}

static semaphore_word* channel_in(void* semaphore) { return (semaphore_word*)semaphore + 3; }

static int acquire(const char* name, int (*attempt)(void*), void* lock, int64_t deadline) {
  const bool counts = attempt == try_semaphore;
  struct lock_call call = {attempt, lock, counts ? *channel_in(lock) : channel_at(lock), 0};
  const int error =
      await(&(struct wait){.call = name,
                           .attempt = try_lock_call,
                           .watch = watch_lock,
                           .subject = &call,
                           .deadline = deadline,
                           .interruption = counts ? UNLESS_RESTARTING : BY_NO_SIGNAL});
  return error == 0 ? call.result : error;
}

static int after_releasing(void* lock, int result) {
  if (self != NULL) wake_channel(channel_at(lock));
  return result;
}

static int after_trying(int result) {
  if (self != NULL && result != 0) cpu_poll(LOOK_COST);
  return result;
}

WRAPPER int sem_init(sem_t* semaphore, int shared, unsigned value) {
  const int result = REAL(sem_init)(semaphore, shared, value);
  *channel_in(semaphore) = (uintptr_t)semaphore;
  return result;
}

WRAPPER int sem_trywait(sem_t* semaphore) { return after_trying(REAL(sem_trywait)(semaphore)); }

static int acquire_semaphore(sem_t* semaphore, int64_t deadline) {
  const int error = acquire("sem_wait", try_semaphore, semaphore, deadline);
  return error == 0 ? 0 : fail_with(error);
}

WRAPPER int sem_wait(sem_t* semaphore) {
  return on_clock() ? acquire_semaphore(semaphore, CLOCK_NEVER) : REAL(sem_wait)(semaphore);
}

WRAPPER int sem_clockwait(sem_t* restrict semaphore, clockid_t clock,
                          const struct timespec* restrict time) {
  if (!on_clock()) return REAL(sem_clockwait)(semaphore, clock, time);
  return acquire_semaphore(semaphore, deadline_at(clock, time));
}

WRAPPER int sem_timedwait(sem_t* restrict semaphore, const struct timespec* restrict time) {
  return sem_clockwait(semaphore, CLOCK_REALTIME, time);
}

WRAPPER int sem_post(sem_t* semaphore) {
  KEEP_BATON;
  if (on_clock()) wake_channel(*channel_in(semaphore));
  return REAL(sem_post)(semaphore);
}

/* pthread_KIND_WAY, and its two forms with a deadline. They wait by try_WAY. */
#define WRAP_LOCK(kind, way)                                                                    \
  WRAPPER int pthread_##kind##_##way(pthread_##kind##_t* object) {                              \
    if (self == NULL) return REAL(pthread_##kind##_##way)(object);                              \
    return acquire("pthread_" #kind "_" #way, try_##way, object, CLOCK_NEVER);                  \
  }                                                                                             \
  WRAPPER int pthread_##kind##_clock##way(pthread_##kind##_t* restrict object, clockid_t clock, \
                                          const struct timespec* restrict time) {               \
    if (self == NULL) return REAL(pthread_##kind##_clock##way)(object, clock, time);            \
    return acquire("pthread_" #kind "_" #way, try_##way, object, deadline_at(clock, time));     \
  }                                                                                             \
  WRAPPER int pthread_##kind##_timed##way(pthread_##kind##_t* restrict object,                  \
                                          const struct timespec* restrict time) {               \
    return pthread_##kind##_clock##way(object, CLOCK_REALTIME, time);                           \
  }

static int try_lock(void* mutex) { return REAL(pthread_mutex_trylock)(mutex); }
static int try_rdlock(void* lock) { return pthread_rwlock_tryrdlock(lock); }
static int try_wrlock(void* lock) { return pthread_rwlock_trywrlock(lock); }

WRAP_LOCK(mutex, lock)
WRAP_LOCK(rwlock, rdlock)
WRAP_LOCK(rwlock, wrlock)

WRAPPER int pthread_mutex_trylock(pthread_mutex_t* mutex) { return after_trying(try_lock(mutex)); }

WRAPPER int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  return after_releasing(mutex, REAL(pthread_mutex_unlock)(mutex));
}

static int try_spinlock(void* lock) { return pthread_spin_trylock(lock); }

WRAPPER int pthread_spin_lock(pthread_spinlock_t* lock) {
  if (self == NULL) return REAL(pthread_spin_lock)(lock);
  return acquire("pthread_spin_lock", try_spinlock, (void*)lock, CLOCK_NEVER);
}

WRAPPER int pthread_spin_unlock(pthread_spinlock_t* lock) {
  return after_releasing((void*)lock, REAL(pthread_spin_unlock)(lock));
}

WRAPPER int pthread_rwlock_unlock(pthread_rwlock_t* lock) {
  return after_releasing(lock, REAL(pthread_rwlock_unlock)(lock));
}
