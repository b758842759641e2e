/*
 * Computing takes no time on the clock unless it is charged. A charge is a wait for one of the
 * modelled cores, first come first served, and then for the cost itself. Only the server's
 * processes are charged: the clients count as being on another machine.
 *
 * A stated cost is paid before a statement's work. Of a measured cost, only what a statement takes
 * at least can be. So a thread runs into debt, and its own time is ahead of the clock's by that
 * much. It pays before it answers, sleeps, reads or signals, and at the host's ticks in a long
 * computation. It does not pay before a write, a sync or a semaphore, where it may hold a lock that
 * everybody needs.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Interrupts a long computation. */
#define CPU_TICK_SIGNAL (SIGRTMAX - 2)

/* For a thread that has taken a slot, and one that is about to leave it. */
void cpu_begin(void);
void cpu_end(void);

/* CPU time counts from a resume to the next pause. The rest is the clock's own. */
void cpu_pause(void);
void cpu_resume(void);
/*
 * Around a call on a file. The caller's own part of its way through FUSE counts, in place of what a
 * real filesystem would take. The daemon's part does not. The second leaves the count paused.
 */
void cpu_enter_file_call(void);
void cpu_leave_file_call(void);

/* After receiving on a socket. The first request since an answer is charged as a statement. */
void cpu_charge_request(void);
/*
 * Before sending on a socket, whose ends have those channels. True if what is sent is to arrive
 * later (baton_delay), and must not be announced.
 */
bool cpu_charge_answer(uint64_t own_end, uint64_t far_end);
/* Pays the debt, unless it is so small that it can wait. */
void cpu_pay(void);
/* The time by the thread's own reckoning. */
int64_t cpu_now(void);

/*
 * The thread has looked at the time, a lock or a descriptor, which takes about `cost`. A loop of
 * these has to let others run, and move time.
 */
void cpu_poll(int64_t cost);
enum { LOOK_COST = 50, CALL_COST = 1000 };
