#include "clock/preload/wait.h"

#include "clock/preload/cpu.h"

/* A century: later deadlines would overflow, and never come anyway. */
#define MOST_SECONDS (INT64_C(100) * 365 * 86400)
/* Programs take a monotonic time of 0 for "not set". */
#define UPTIME_AT_START (1000 * CLOCK_SECOND)

enum pending { NOTHING_PENDING, PENDING_QUIETLY, PENDING_INTERRUPTION };

/* What would happen to the wait if the signals outside `mask` were let in. */
static enum pending pending_signals(const sigset_t* mask, enum interruption interruption) {
  sigset_t pending;
  if (sigpending(&pending) != 0 || sigisemptyset(&pending)) return NOTHING_PENDING;
  enum pending result = NOTHING_PENDING;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action;
    if (sigismember(&pending, number) != 1 || sigismember(mask, number) == 1) continue;
    if (number == CPU_TICK_SIGNAL) continue;
    result = PENDING_QUIETLY;
    if (interruption == BY_NO_SIGNAL || sigaction(number, NULL, &action) != 0) continue;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) continue;
    if (interruption == BY_ANY_HANDLER || !(action.sa_flags & SA_RESTART)) {
      return PENDING_INTERRUPTION;
    }
  }
  return result;
}

static PER_THREAD int64_t next_attempt;

void attempt_by(int64_t time) {
  if (time < next_attempt) next_attempt = time;
}

/* With all signals blocked, and after one failed attempt. Handlers run only with the baton. */
static int await_blocked(const struct wait* wait, const sigset_t* mask) {
  for (;;) {
    const enum pending pending =
        self->signalled ? pending_signals(mask, wait->interruption) : NOTHING_PENDING;
    self->signalled = false;
    if (pending != NOTHING_PENDING) {
      cpu_resume();
      set_signal_mask(mask);
      block_signals(NULL);
      cpu_pause();
      if (pending == PENDING_INTERRUPTION) return EINTR;
      if (wait->attempt(wait->subject)) return 0;
    }
    if (baton_now(page) >= wait->deadline) return ETIMEDOUT;
    next_attempt = wait->deadline;
    if (wait->watch != NULL) wait->watch(wait->subject);
    yield_until(next_attempt, true);
    const bool ready = wait->attempt(wait->subject);
    /* Data that is delayed is there already, and has brought the deadline forward. */
    const bool audited =
        self->audited &&
        (page->cpu.statement != 0 || CLOCK_LOAD(page->deadline[own_slot()]) >= wait->deadline);
    self->audited = false;
    if (!ready) continue;
    if (audited) {
      give_up("was woken by something that is not on the clock, while it waited in", wait->call);
    }
    return 0;
  }
}

int await(const struct wait* wait) {
  KEEP_BATON;
  if (wait->interruption == BY_ANY_HANDLER) cpu_pay();
  const int saved = errno;
  if (wait->attempt(wait->subject)) {
    /* A loop may poll what is ready until another thread has taken it. */
    if (wait->interruption == BY_ANY_HANDLER) cpu_poll(CALL_COST);
    return 0;
  }
  if (wait->mask == NULL && wait->deadline <= baton_now(page)) {
    errno = saved;
    cpu_poll(LOOK_COST);
    return ETIMEDOUT;
  }
  sigset_t own;
  cpu_pause();
  block_signals(&own);
  /* Whatever the thread's own mask lets in has been handled by now. */
  self->signalled = wait->mask != NULL;
  const int result = await_blocked(wait, wait->mask != NULL ? wait->mask : &own);
  const int error = result == 0 ? errno : saved;
  cpu_resume();
  set_signal_mask(&own);
  errno = error;
  return result;
}

bool await_events(const char* call, bool (*attempt)(void*), void (*watch)(void*), void* subject,
                  const struct timespec* timeout, const sigset_t* mask) {
  const int64_t deadline = deadline_after(timeout);
  const bool interrupted =
      await(&(struct wait){call, attempt, watch, subject, deadline, BY_ANY_HANDLER, mask}) == EINTR;
  if (interrupted) errno = EINTR;
  return !interrupted;
}

void watch_channel(uint64_t channel) { baton_watch(page, own_slot(), channel); }

void wake_channel(uint64_t channel) {
  KEEP_BATON;
  baton_wake_channel(page, channel);
}

void watch_address(void* subject) { watch_channel(channel_at(subject)); }

bool is_valid_time(const struct timespec* time) {
  return time == NULL || (time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < CLOCK_SECOND);
}

int64_t nanoseconds_of(const struct timespec* time) {
  return (time->tv_sec < MOST_SECONDS ? time->tv_sec : MOST_SECONDS) * CLOCK_SECOND + time->tv_nsec;
}

int64_t deadline_after(const struct timespec* timeout) {
  if (timeout == NULL) return CLOCK_NEVER;
  cpu_pay();
  return baton_now(page) + nanoseconds_of(timeout);
}

int64_t deadline_at(clockid_t clock, const struct timespec* time) {
  return time == NULL ? CLOCK_NEVER : nanoseconds_of(time) - origin_of(clock);
}

int64_t time_left(int64_t deadline) {
  const int64_t now = baton_now(page);
  return deadline > now ? deadline - now : 0;
}

int64_t origin_of(clockid_t clock) {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI:
      return page->epoch;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_BOOTTIME:
    case CLOCK_BOOTTIME_ALARM:
      return UPTIME_AT_START;
    default:
      return -1;
  }
}
