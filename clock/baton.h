/*
 * Taking turns on a virtual clock; clock/page.h has the rules. The host, the daemon and
 * the preload library all use these. They make raw system calls only, since the library replaces
 * the C library's. Unless it says otherwise, a function is for the holder of the baton.
 */
#pragma once

#include <time.h>

#include "clock/page.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The C library's syscall(2). The preload library replaces that too, and sets this. */
extern long (*baton_syscall)(long number, ...);

/* For anybody. Returns NULL and sets errno if `id` names no clock of this build. */
struct clock_page* baton_attach(const char* id);

/* For anybody. */
struct timespec timespec_of(int64_t time);
int64_t baton_now(const struct clock_page* page);
int64_t baton_host_time(void);
bool baton_running(const struct clock_page* page);
/* Whether the process has ended, or does within `patience`. */
bool baton_process_ended(pid_t process, int64_t patience);
void baton_futex_wait(uint32_t* word, uint32_t seen, int64_t patience);
void baton_futex_wake(uint32_t* word);
void baton_ring(struct clock_page* page, uint32_t slot);

/* For anybody. Releases the clock; baton_fail also leaves the reason, if it is the first. */
void baton_release(struct clock_page* page);
void baton_fail(struct clock_page* page, const char* format, ...)
    __attribute__((format(printf, 2, 3)));

/* Gives a runnable slot to a newcomer. If there is none, fails the clock and returns CLOCK_HOST. */
uint32_t baton_admit(struct clock_page* page, pid_t process, pid_t thread, bool charged,
                     const char* program);
/*
 * For a new program, whose parent holds the baton and is about to admit it. Returns its slot, or
 * CLOCK_HOST if the clock has been released.
 */
uint32_t baton_await_admission(struct clock_page* page);
void baton_remove(struct clock_page* page, uint32_t slot);

/* Queues for the modelled core that is free first. Returns when `cost` will have been spent on it.
 */
int64_t baton_take_core(struct clock_page* page, int64_t cost);

/* A channel is any number that a sleeper and its waker both know. A wake-up ends the watch. */
void baton_watch(struct clock_page* page, uint32_t slot, uint64_t channel);
void baton_wake_channel(struct clock_page* page, uint64_t channel);
/* A number, never 0, that rises whenever a watcher of the channel would be woken. */
uint64_t baton_news(const struct clock_page* page, uint64_t channel);
/*
 * A server that owes CPU time would sleep, and wake only to send its answer. To save that turn, it
 * may send at once to a watcher that has agreed not to look until the time is up.
 */
void baton_accept_delay(struct clock_page* page, uint64_t channel);
bool baton_can_delay(const struct clock_page* page, uint64_t channel);
void baton_delay(struct clock_page* page, uint64_t channel, int64_t until);
/* 0 if nothing on the channel is being delayed. */
int64_t baton_delayed_until(const struct clock_page* page, uint64_t channel);
/* Does nothing unless the slot is listening. */
void baton_wake(struct clock_page* page, uint32_t slot);
/* Tells the threads of a process, or with 0 everybody, to look for signals. */
void baton_signal(struct clock_page* page, pid_t process, int number);
/* Makes everybody runnable, after a death that may have left the page half changed. */
void baton_wake_all(struct clock_page* page);

/*
 * Chooses who runs next, moving time if it has to, and makes that slot the holder. The caller has
 * set its own deadline. Returns the new holder, which may be the caller; any other has to be rung.
 */
uint32_t baton_pass(struct clock_page* page, uint32_t slot, bool listening);

/*
 * For a slot without the baton. Returns true once it has it, and false when the bell rings or
 * `patience` runs out first. On a released clock it returns true after a short real sleep.
 */
bool baton_take(struct clock_page* page, uint32_t slot, int64_t patience);
/* The same, however long it takes. Releases the clock if the host dies. */
void baton_await(struct clock_page* page, uint32_t slot);
/* Passes the baton, and returns when it has come back. */
void baton_yield(struct clock_page* page, uint32_t slot, bool listening);

#ifdef __cplusplus
}
#endif
