/* Reading the time, and sleeping. */
#include <mqueue.h>
#include <pthread.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <unistd.h>

#include "clock/preload/cpu.h"
#include "clock/preload/wait.h"

/* A loop of yields waits for somebody who may be asleep, so each has to move time. */
enum { YIELD_COST = 1000 };

WRAPPER int clock_gettime(clockid_t clock, struct timespec* time) {
  if (on_clock()) cpu_poll(LOOK_COST);
  if (page == NULL || origin_of(clock) < 0) return REAL(clock_gettime)(clock, time);
  *time = timespec_of(origin_of(clock) + cpu_now());
  return 0;
}

static struct timespec now_by(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now;
}

WRAPPER int gettimeofday(struct timeval* restrict time, void* restrict zone) {
  if (zone != NULL) *(struct timezone*)zone = (struct timezone){0, 0};
  const struct timespec now = now_by(CLOCK_REALTIME);
  TIMESPEC_TO_TIMEVAL(time, &now);
  return 0;
}

WRAPPER time_t time(time_t* result) {
  const time_t now = now_by(CLOCK_REALTIME).tv_sec;
  if (result != NULL) *result = now;
  return now;
}

WRAPPER int timespec_get(struct timespec* time, int base) {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

WRAPPER int ftime(struct timeb* time) {
  const struct timespec now = now_by(CLOCK_REALTIME);
  *time = (struct timeb){.time = now.tv_sec, .millitm = now.tv_nsec / 1000000};
  return 0;
}

/* The CPU times are the host's, as those of getrusage and clock are. */
WRAPPER clock_t times(struct tms* used) {
  REAL(times)(used);
  const struct timespec uptime = now_by(CLOCK_MONOTONIC);
  return nanoseconds_of(&uptime) / (CLOCK_SECOND / sysconf(_SC_CLK_TCK));
}

WRAPPER int sysinfo(struct sysinfo* facts) {
  if (REAL(sysinfo)(facts) != 0) return -1;
  if (self != NULL) facts->uptime = now_by(CLOCK_MONOTONIC).tv_sec;
  return 0;
}

static bool only_cancellation(void* unused) {
  (void)unused;
  pthread_testcancel();
  return false;
}

WRAPPER int clock_nanosleep(clockid_t clock, int flags, const struct timespec* time,
                            struct timespec* left) {
  if (!on_clock() || origin_of(clock) < 0 || time == NULL || !is_valid_time(time)) {
    return REAL(clock_nanosleep)(clock, flags, time, left);
  }
  const bool absolute = flags & TIMER_ABSTIME;
  const struct wait wait = {.call = "nanosleep",
                            .attempt = only_cancellation,
                            .deadline = absolute ? deadline_at(clock, time) : deadline_after(time),
                            .interruption = BY_ANY_HANDLER};
  if (await(&wait) != EINTR) return 0;
  if (left != NULL && !absolute) *left = timespec_of(time_left(wait.deadline));
  return EINTR;
}

WRAPPER int nanosleep(const struct timespec* time, struct timespec* left) {
  const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
  return error == 0 ? 0 : fail_with(error);
}

WRAPPER int usleep(useconds_t microseconds) {
  const struct timespec time = timespec_of(microseconds * INT64_C(1000));
  return nanosleep(&time, NULL);
}

WRAPPER unsigned sleep(unsigned seconds) {
  struct timespec time = {seconds, 0};
  return nanosleep(&time, &time) == 0 ? 0 : time.tv_sec;
}

/* The kernel would take these deadlines for the host's, and might find them long past. */

WRAPPER ssize_t mq_timedreceive(mqd_t queue, char* restrict message, size_t size,
                                unsigned* restrict priority, const struct timespec* restrict time) {
  if (on_clock()) give_up("waits by a way that the clock does not know:", "mq_timedreceive");
  return REAL(mq_timedreceive)(queue, message, size, priority, time);
}

WRAPPER int mq_timedsend(mqd_t queue, const char* message, size_t size, unsigned priority,
                         const struct timespec* time) {
  if (on_clock()) give_up("waits by a way that the clock does not know:", "mq_timedsend");
  return REAL(mq_timedsend)(queue, message, size, priority, time);
}

WRAPPER int sched_yield(void) {
  if (!on_clock()) return REAL(sched_yield)();
  sleep_until(baton_now(page) + YIELD_COST);
  return 0;
}
