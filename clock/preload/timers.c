#include "clock/preload/timers.h"

#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "clock/preload/descriptors.h"
#include "clock/preload/wait.h"

enum { MOST_TIMERS = 256, NO_FD = -1 };

/* A POSIX timer has a real one for its id, which is never set. A timerfd is an eventfd. */
static struct timer {
  struct clock_timer setting;
  clockid_t clock;
  int fd;
  timer_t id;
  struct sigevent event;
} timers[MOST_TIMERS];
static int timer_count;

int64_t next_timer(void) {
  int64_t next = first_slot->alarm.due;
  for (int i = 0; i < timer_count; ++i) {
    if (timers[i].setting.due < next) next = timers[i].setting.due;
  }
  return next;
}

/* Returns how often it has expired since the last time. */
static uint64_t expire(struct clock_timer* timer) {
  if (timer->due == CLOCK_NEVER || timer->due > baton_now(page)) return 0;
  const int64_t times =
      timer->interval == 0 ? 1 : 1 + (baton_now(page) - timer->due) / timer->interval;
  timer->due = timer->interval == 0 ? CLOCK_NEVER : timer->due + times * timer->interval;
  return times;
}

static void send_signal(const struct sigevent* event) {
  siginfo_t details = {.si_signo = event->sigev_signo, .si_code = SI_TIMER};
  details.si_value = event->sigev_value;
  baton_signal(page, self->process, details.si_signo);
  if (event->sigev_notify == SIGEV_SIGNAL) {
    baton_syscall(SYS_rt_sigqueueinfo, self->process, details.si_signo, &details);
  } else if (event->sigev_notify == SIGEV_THREAD_ID) {
    baton_syscall(SYS_rt_tgsigqueueinfo, self->process, event->_sigev_un._tid, details.si_signo,
                  &details);
  }
}

static const struct sigevent by_alarm = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM};

void ring_due_timers(void) {
  if (expire(&first_slot->alarm) != 0) send_signal(&by_alarm);
  for (struct timer* timer = timers; timer < timers + timer_count; ++timer) {
    const uint64_t times = expire(&timer->setting);
    if (times == 0) continue;
    if (timer->fd == NO_FD) {
      send_signal(&timer->event);
    } else {
      wake_channel(describe(timer->fd).far_end);
      baton_syscall(SYS_write, timer->fd, &times, sizeof times);
    }
  }
}

static int get_timer(const struct clock_timer* timer, struct itimerspec* value) {
  if (value == NULL) return 0;
  const int64_t left = timer->due == CLOCK_NEVER ? 0 : time_left(timer->due);
  *value = (struct itimerspec){timespec_of(timer->interval), timespec_of(left)};
  return 0;
}

static int set_timer(struct clock_timer* timer, clockid_t clock, bool absolute,
                     const struct itimerspec* value, struct itimerspec* before) {
  KEEP_BATON;
  const struct itimerspec next = *value;
  if (!is_valid_time(&next.it_value) || !is_valid_time(&next.it_interval)) return fail_with(EINVAL);
  get_timer(timer, before);
  timer->due = nanoseconds_of(&next.it_value) == 0 ? CLOCK_NEVER
               : absolute                          ? deadline_at(clock, &next.it_value)
                                                   : deadline_after(&next.it_value);
  timer->interval = timer->due == CLOCK_NEVER ? 0 : nanoseconds_of(&next.it_interval);
  return 0;
}

static struct timeval timeval_of(const struct timespec* time) {
  const int64_t microseconds = (nanoseconds_of(time) + 999) / 1000;
  return (struct timeval){microseconds / 1000000, microseconds % 1000000};
}

WRAPPER int getitimer(__itimer_which_t which, struct itimerval* value) {
  if (which != ITIMER_REAL || !on_clock()) return REAL(getitimer)(which, value);
  struct itimerspec exact;
  get_timer(&first_slot->alarm, &exact);
  *value = (struct itimerval){timeval_of(&exact.it_interval), timeval_of(&exact.it_value)};
  return 0;
}

WRAPPER int setitimer(__itimer_which_t which, const struct itimerval* restrict value,
                      struct itimerval* restrict before) {
  if (which != ITIMER_REAL || !on_clock()) return REAL(setitimer)(which, value, before);
  struct itimerspec exact = {0};
  if (value != NULL) {
    TIMEVAL_TO_TIMESPEC(&value->it_value, &exact.it_value);
    TIMEVAL_TO_TIMESPEC(&value->it_interval, &exact.it_interval);
  }
  if (before != NULL) getitimer(which, before);
  return set_timer(&first_slot->alarm, CLOCK_MONOTONIC, false, &exact, NULL);
}

WRAPPER unsigned alarm(unsigned seconds) {
  struct itimerval before = {0};
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {seconds, 0}}, &before);
  return before.it_value.tv_sec + (before.it_value.tv_usec != 0);
}

WRAPPER useconds_t ualarm(useconds_t first, useconds_t interval) {
  struct itimerval before = {0};
  if (setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, first}}, &before) != 0)
    return -1;
  return before.it_value.tv_sec * 1000000 + before.it_value.tv_usec;
}

static void add_timer(clockid_t clock, int fd, timer_t id, const struct sigevent* event) {
  KEEP_BATON;
  if (timer_count == MOST_TIMERS) {
    give_up("has more than the clock can follow of", "timers");
  } else {
    timers[timer_count++] = (struct timer){{CLOCK_NEVER, 0}, clock, fd, id, *event};
  }
}

static struct timer* find_timer(int fd, timer_t id) {
  for (struct timer* timer = timers; on_clock() && timer < timers + timer_count; ++timer) {
    if (timer->fd == fd && timer->id == id) return timer;
  }
  return NULL;
}

static void remove_timer(struct timer* timer) {
  KEEP_BATON;
  if (timer != NULL) *timer = timers[--timer_count];
}

void forget_timers(void) { timer_count = 0; }

void forget_timerfd(int fd) {
  if (fd != NO_FD) remove_timer(find_timer(fd, NULL));
}

WRAPPER int timer_create(clockid_t clock, struct sigevent* restrict event, timer_t* restrict id) {
  if (!on_clock() || origin_of(clock) < 0) return REAL(timer_create)(clock, event, id);
  if (event != NULL && event->sigev_notify == SIGEV_THREAD) {
    give_up("uses a timer that the clock does not know:", "timer_create with SIGEV_THREAD");
  }
  if (REAL(timer_create)(clock, event, id) != 0) return -1;
  add_timer(clock, NO_FD, *id, event != NULL ? event : &by_alarm);
  return 0;
}

WRAPPER int timer_settime(timer_t id, int flags, const struct itimerspec* restrict value,
                          struct itimerspec* restrict before) {
  struct timer* timer = find_timer(NO_FD, id);
  if (timer == NULL) return REAL(timer_settime)(id, flags, value, before);
  return set_timer(&timer->setting, timer->clock, flags & TIMER_ABSTIME, value, before);
}

WRAPPER int timer_gettime(timer_t id, struct itimerspec* value) {
  const struct timer* timer = find_timer(NO_FD, id);
  return timer == NULL ? REAL(timer_gettime)(id, value) : get_timer(&timer->setting, value);
}

WRAPPER int timer_delete(timer_t id) {
  remove_timer(find_timer(NO_FD, id));
  return REAL(timer_delete)(id);
}

WRAPPER int timerfd_create(clockid_t clock, int flags) {
  if (!on_clock() || origin_of(clock) < 0) return REAL(timerfd_create)(clock, flags);
  const int fd = eventfd(0, flags); /* the flags are the same */
  if (fd >= 0) add_timer(clock, fd, NULL, &by_alarm);
  return fd;
}

WRAPPER int timerfd_settime(int fd, int flags, const struct itimerspec* value,
                            struct itimerspec* before) {
  struct timer* timer = find_timer(fd, NULL);
  if (timer == NULL) return REAL(timerfd_settime)(fd, flags, value, before);
  uint64_t unread = 0;
  if (is_ready(fd, POLLIN)) baton_syscall(SYS_read, fd, &unread, sizeof unread);
  return set_timer(&timer->setting, timer->clock, flags & TFD_TIMER_ABSTIME, value, before);
}

WRAPPER int timerfd_gettime(int fd, struct itimerspec* value) {
  const struct timer* timer = find_timer(fd, NULL);
  return timer == NULL ? REAL(timerfd_gettime)(fd, value) : get_timer(&timer->setting, value);
}
