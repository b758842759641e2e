/* epoll. The kernel does not say what a set holds, so the process keeps a list. */
#include <pthread.h>
#include <sys/epoll.h>

#include "clock/preload/descriptors.h"
#include "clock/preload/wait.h"

enum { MOST_INTERESTS = 8192 };

static struct interest {
  int set;
  int fd;
  unsigned events; /* EPOLLOUT is POLLOUT */
  struct descriptor descriptor;
  uint64_t silent_at; /* by news_of */
} interests[MOST_INTERESTS];
static int interest_count;

static uint64_t channel_of_set(int set) { return (uint64_t)self->process << 32 | set; }

void forget_epoll_interests(int fd) {
  for (int i = interest_count - 1; i >= 0; --i) {
    if (interests[i].set == fd || interests[i].fd == fd) interests[i] = interests[--interest_count];
  }
}

WRAPPER int epoll_ctl(int set, int operation, int fd, struct epoll_event* event) {
  const bool tracked = on_clock();
  const int result = REAL(epoll_ctl)(set, operation, fd, event);
  if (!tracked || result != 0) return result;
  for (int i = interest_count - 1; i >= 0; --i) {
    if (interests[i].set == set && interests[i].fd == fd)
      interests[i] = interests[--interest_count];
  }
  if (operation == EPOLL_CTL_DEL) return 0;
  if (interest_count == MOST_INTERESTS) {
    give_up("watches more descriptors than the clock can follow, with", "epoll_ctl");
    return 0;
  }
  interests[interest_count++] = (struct interest){set, fd, event->events, describe(fd)};
  wake_channel(channel_of_set(set)); /* another thread may be waiting on it */
  return 0;
}

struct epoll_call {
  int set;
  struct epoll_event* events;
  int most;
  int result;
};

/* It may be a signalfd. */
static uint64_t news_of(const struct interest* interest) {
  return baton_news(page, interest->descriptor.own_end) + first_slot->signals;
}

/* A backend looks at its set after each answer, and there is seldom any news. */
static bool is_set_silent(int set) {
  bool known = false;
  for (const struct interest* one = interests; one < interests + interest_count; ++one) {
    if (one->set != set) continue;
    if (one->descriptor.own_end == 0 || (one->events & EPOLLOUT)) return false;
    if (one->silent_at != news_of(one) && !is_still_silent(one->fd)) return false;
    known = true;
  }
  return known && !self->audited && baton_running(page);
}

static bool try_epoll(void* subject) {
  struct epoll_call* call = subject;
  pthread_testcancel();
  if (is_set_silent(call->set)) return false;
  call->result = REAL(epoll_wait)(call->set, call->events, call->most, 0);
  for (int i = 0; call->result == 0 && i < interest_count; ++i) {
    if (interests[i].set == call->set) interests[i].silent_at = news_of(&interests[i]);
  }
  return call->result != 0;
}

static void watch_epoll(void* subject) {
  const struct epoll_call* call = subject;
  watch_channel(channel_of_set(call->set));
  for (int i = 0; i < interest_count; ++i) {
    if (interests[i].set != call->set) continue;
    watch_descriptor(&interests[i].descriptor, interests[i].events);
  }
}

WRAPPER int epoll_pwait2(int set, struct epoll_event* events, int most,
                         const struct timespec* timeout, const sigset_t* mask) {
  if (!on_clock()) return REAL(epoll_pwait2)(set, events, most, timeout, mask);
  struct epoll_call call = {set, events, most, 0};
  if (!await_events("epoll_wait", try_epoll, watch_epoll, &call, timeout, mask)) return -1;
  return call.result;
}

WRAPPER int epoll_pwait(int set, struct epoll_event* events, int most, int milliseconds,
                        const sigset_t* mask) {
  const struct timespec timeout = timespec_of(milliseconds * INT64_C(1000000));
  return epoll_pwait2(set, events, most, milliseconds < 0 ? NULL : &timeout, mask);
}

WRAPPER int epoll_wait(int set, struct epoll_event* events, int most, int milliseconds) {
  return epoll_pwait(set, events, most, milliseconds, NULL);
}
