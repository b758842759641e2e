/* C11's threads. The C library builds them on its own pthreads, and would bypass ours. */
#include <pthread.h>
#include <stdint.h>
#include <threads.h>

#include "clock/preload/real.h"

static int as_result(int error) {
  return error == 0 ? thrd_success : error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

/* As in the C library, an int is returned where a pointer is. */
WRAPPER int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  return as_result(pthread_create(thread, NULL, (void* (*)(void*))(void*)routine, argument));
}

WRAPPER int thrd_join(thrd_t thread, int* result) {
  void* value = NULL;
  const int error = pthread_join(thread, &value);
  if (result != NULL) *result = (int)(uintptr_t)value;
  return as_result(error);
}

WRAPPER int thrd_sleep(const struct timespec* time, struct timespec* left) {
  return nanosleep(time, left) == 0 ? 0 : errno == EINTR ? -1 : -2;
}

WRAPPER void thrd_yield(void) { sched_yield(); }

#define WRAP(name, parameters, call) \
  WRAPPER int name parameters { return as_result(call); }

WRAP(mtx_lock, (mtx_t * mutex), pthread_mutex_lock((void*)mutex))
WRAP(mtx_timedlock, (mtx_t* restrict mutex, const struct timespec* restrict time),
     pthread_mutex_timedlock((void*)mutex, time))
WRAP(mtx_unlock, (mtx_t * mutex), pthread_mutex_unlock((void*)mutex))
WRAP(cnd_wait, (cnd_t * condition, mtx_t* mutex), pthread_cond_wait((void*)condition, (void*)mutex))
WRAP(cnd_timedwait, (cnd_t* restrict condition, mtx_t* restrict mutex, const struct timespec* time),
     pthread_cond_timedwait((void*)condition, (void*)mutex, time))
WRAP(cnd_signal, (cnd_t * condition), pthread_cond_signal((void*)condition))
WRAP(cnd_broadcast, (cnd_t * condition), pthread_cond_broadcast((void*)condition))
