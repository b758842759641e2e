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

WRAPPER int mtx_lock(mtx_t* mutex) { return as_result(pthread_mutex_lock((void*)mutex)); }

WRAPPER int mtx_timedlock(mtx_t* restrict mutex, const struct timespec* restrict time) {
  return as_result(pthread_mutex_timedlock((void*)mutex, time));
}

WRAPPER int mtx_unlock(mtx_t* mutex) { return as_result(pthread_mutex_unlock((void*)mutex)); }

WRAPPER int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return as_result(pthread_cond_wait((void*)condition, (void*)mutex));
}

WRAPPER int cnd_timedwait(cnd_t* restrict condition, mtx_t* restrict mutex,
                          const struct timespec* restrict time) {
  return as_result(pthread_cond_timedwait((void*)condition, (void*)mutex, time));
}

WRAPPER int cnd_signal(cnd_t* condition) {
  return as_result(pthread_cond_signal((void*)condition));
}

WRAPPER int cnd_broadcast(cnd_t* condition) {
  return as_result(pthread_cond_broadcast((void*)condition));
}
