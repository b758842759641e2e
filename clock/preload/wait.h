/* The one loop in which a thread waits for something that others bring about. */
#pragma once

#include <time.h>

#include "clock/preload/participant.h"

enum interruption {
  BY_NO_SIGNAL,      /* handlers run, and the wait goes on */
  BY_ANY_HANDLER,    /* as poll and nanosleep */
  UNLESS_RESTARTING, /* as read: SA_RESTART decides */
};

struct wait {
  const char* call;
  /* Tries without waiting. True ends the wait, also for an error. */
  bool (*attempt)(void* subject);
  /* Watches the channels on which the end may be announced. May be NULL. */
  void (*watch)(void* subject);
  void* subject;
  int64_t deadline;
  enum interruption interruption;
  const sigset_t* mask; /* in force during the wait; NULL: the thread's own */
};

/* Returns 0 once an attempt has succeeded, with its errno; or ETIMEDOUT, or EINTR. */
int await(const struct wait* wait);
/* The wait of poll, select and epoll. False, with errno set, if a handler has ended it. */
bool await_events(const char* call, bool (*attempt)(void*), void (*watch)(void*), void* subject,
                  const struct timespec* timeout, const sigset_t* mask);

/* For a wait's `watch`: the end may come unannounced at that time. */
void attempt_by(int64_t time);
void watch_channel(uint64_t channel);
void wake_channel(uint64_t channel);
/* Processes may map one object at different addresses, but at the same place in a page. */
static inline uint64_t channel_at(const void* object) { return 4096 + (uintptr_t)object % 4096; }
/* As a wait's `watch`, for channel_at the subject. */
void watch_address(void* subject);

bool is_valid_time(const struct timespec* time);
int64_t nanoseconds_of(const struct timespec* time);
/* NULL is for ever. */
int64_t deadline_after(const struct timespec* timeout);
int64_t deadline_at(clockid_t clock, const struct timespec* time);
int64_t time_left(int64_t deadline);
/* What a clock reads at the virtual clock's 0; negative for one that counts CPU time. */
int64_t origin_of(clockid_t clock);

/* As the system call, for a thread on the clock (conditions.c). */
long futex_on_clock(uint32_t* word, int operation, uint32_t value, const struct timespec* time);
