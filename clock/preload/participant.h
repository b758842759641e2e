/*
 * The clock's preload library puts an unmodified program on a virtual clock (clock/page.h).
 * It replaces the C library's calls that read the time, wait, or end somebody else's wait.
 *
 * This file has the calling thread's own place on the clock. None of it changes errno.
 */
#pragma once

#include <signal.h>

#include "clock/baton.h"
#include "clock/preload/real.h"

extern struct clock_page* page;
/* NULL before the thread has joined, and while it is away. */
extern PER_THREAD struct clock_slot* self;
/* Of this process. */
extern struct clock_slot* first_slot;

/*
 * Every wrapper starts with this. It joins the clock if need be, and serves any wait that the
 * thread still owes the model. False for a thread that is away: the wrapper makes the real call.
 */
bool on_clock(void);

/*
 * A tick may take the baton from a thread that computes (clock/preload/cpu.h), but not until the
 * end of the block that starts with this. It is for whatever changes the page, or announces a call.
 */
#define KEEP_BATON \
  const bool kept_before __attribute__((cleanup(keep_as_before), unused)) = keep_baton(true)

extern PER_THREAD volatile bool keeping_baton;

static inline bool keep_baton(bool keep) {
  const bool before = keeping_baton;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  keeping_baton = keep;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return before;
}

static inline void keep_as_before(const bool* before) { keep_baton(*before); }

uint32_t own_slot(void);
/* Makes a slot from baton_admit this thread's, and waits for its first turn. */
void take_slot(uint32_t slot);
/* A slot for a child or a thread that is about to be made; it still needs its ids. */
uint32_t slot_for_newcomer(void);
/* Until take_slot or come_back, this thread's calls are real. */
struct clock_slot* go_away(void);
void come_back(struct clock_slot* slot);

void block_signals(sigset_t* before);
/* Handlers may run in it, and need not return. */
void set_signal_mask(const sigset_t* mask);

/*
 * Hands the baton on, until the deadline at the latest. Signals have to be blocked, and the count
 * of CPU time paused.
 */
void yield_until(int64_t deadline, bool listening);
/* A wait that neither a signal nor a channel ends. */
void sleep_until(int64_t deadline);

/* Fails the clock because of something that this program did. */
void give_up(const char* what, const char* call);

/* For a read or write that was not wrapped, such as stdio's. No time has passed since. */
void serve_late_wait(void);

/* False if the caller is to have real random bytes (random.c). */
bool fill_from_seed(void* buffer, size_t size);
