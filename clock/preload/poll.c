/* poll and select. */
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/select.h>

#include "clock/preload/descriptors.h"
#include "clock/preload/wait.h"

enum { POLL_BATCH = 128 };

struct poll_call {
  struct pollfd* entries;
  nfds_t count;
  int result;
};

static bool only_reads(const struct pollfd* entry) { return (entry->events & ~POLLERR) == POLLIN; }

/* pgbench polls all its clients after each answer, and few of them have any news. */
static bool try_poll(void* subject) {
  struct poll_call* call = subject;
  struct pollfd asked[POLL_BATCH];
  struct pollfd* origins[POLL_BATCH];
  call->result = 0;
  pthread_testcancel();
  for (nfds_t next = 0; next < call->count;) {
    nfds_t count = 0;
    for (; next < call->count && count < POLL_BATCH; ++next) {
      struct pollfd* entry = &call->entries[next];
      entry->revents = 0;
      if (only_reads(entry) && (is_still_silent(entry->fd) || is_delayed(entry->fd))) continue;
      asked[count] = *entry;
      origins[count++] = entry;
    }
    const int ready = count == 0 ? 0 : REAL(poll)(asked, count, 0);
    call->result = ready < 0 ? ready : call->result + ready;
    if (ready < 0) break;
    for (nfds_t i = 0; i < count; ++i) {
      origins[i]->revents = asked[i].revents;
      if (asked[i].revents == 0 && (asked[i].events & POLLIN)) note_silent(asked[i].fd);
    }
  }
  return call->result != 0;
}

static void watch_poll(void* subject) {
  const struct poll_call* call = subject;
  for (nfds_t i = 0; i < call->count; ++i) {
    if (call->entries[i].fd < 0) continue;
    const struct descriptor descriptor = describe(call->entries[i].fd);
    watch_descriptor(&descriptor, call->entries[i].events);
    if (descriptor.kind != A_SOCKET || page->cpu.statement != 0) continue;
    if (only_reads(&call->entries[i])) baton_accept_delay(page, descriptor.own_end);
    const int64_t until = baton_delayed_until(page, descriptor.own_end);
    if (until != 0) attempt_by(until);
  }
}

WRAPPER int ppoll(struct pollfd* entries, nfds_t count, const struct timespec* timeout,
                  const sigset_t* mask) {
  if (!on_clock() || !is_valid_time(timeout)) return REAL(ppoll)(entries, count, timeout, mask);
  struct poll_call call = {entries, count, 0};
  return await_events("poll", try_poll, watch_poll, &call, timeout, mask) ? call.result : -1;
}

WRAPPER int poll(struct pollfd* entries, nfds_t count, int milliseconds) {
  const struct timespec timeout = timespec_of(milliseconds * INT64_C(1000000));
  return ppoll(entries, count, milliseconds < 0 ? NULL : &timeout, NULL);
}

enum { READING, WRITING, EXCEPTIONS, SETS };

struct select_call {
  int count;
  fd_set* sets[SETS];
  fd_set asked[SETS]; /* each attempt overwrites the caller's */
  int result;
};

/* A set need only be as large as the count makes it, and Perl's are. */
static void copy_set(fd_set* to, const fd_set* from, int count) {
  if (to != NULL && from != NULL) memcpy(to, from, (count + NFDBITS - 1) / NFDBITS * sizeof(long));
}

static bool try_select(void* subject) {
  struct select_call* call = subject;
  for (int set = 0; set < SETS; ++set) copy_set(call->sets[set], &call->asked[set], call->count);
  call->result = REAL(select)(call->count, call->sets[READING], call->sets[WRITING],
                              call->sets[EXCEPTIONS], &(struct timeval){0, 0});
  return call->result != 0;
}

static void watch_select(void* subject) {
  const struct select_call* call = subject;
  for (int fd = 0; fd < call->count; ++fd) {
    const bool writing = FD_ISSET(fd, &call->asked[WRITING]);
    if (!writing && !FD_ISSET(fd, &call->asked[READING])) continue;
    const struct descriptor descriptor = describe(fd);
    watch_descriptor(&descriptor, writing ? POLLOUT : POLLIN);
  }
}

WRAPPER int pselect(int count, fd_set* restrict reading, fd_set* restrict writing,
                    fd_set* restrict exceptions, const struct timespec* restrict timeout,
                    const sigset_t* restrict mask) {
  if (!on_clock() || !is_valid_time(timeout) || count < 0 || count > FD_SETSIZE) {
    return REAL(pselect)(count, reading, writing, exceptions, timeout, mask);
  }
  struct select_call call = {.count = count, .sets = {reading, writing, exceptions}};
  for (int set = 0; set < SETS; ++set) copy_set(&call.asked[set], call.sets[set], count);
  return await_events("select", try_select, watch_select, &call, timeout, mask) ? call.result : -1;
}

WRAPPER int select(int count, fd_set* restrict reading, fd_set* restrict writing,
                   fd_set* restrict exceptions, struct timeval* restrict timeout) {
  if (timeout == NULL) return pselect(count, reading, writing, exceptions, NULL, NULL);
  if (!on_clock()) return REAL(select)(count, reading, writing, exceptions, timeout);
  struct timespec time = {timeout->tv_sec + timeout->tv_usec / 1000000,
                          timeout->tv_usec % 1000000 * 1000};
  const int64_t deadline = deadline_after(&time);
  const int result = pselect(count, reading, writing, exceptions, &time, NULL);
  time = timespec_of(time_left(deadline)); /* as Linux does */
  *timeout = (struct timeval){time.tv_sec, time.tv_nsec / 1000};
  return result;
}
