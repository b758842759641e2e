/*
 * Computing takes no time on the clock unless it is charged. A charge is a wait for one of the
 * modelled cores, first come first served, and then for the cost itself. Only the server's
 * processes are charged: the clients count as being on another machine.
 */
#ifndef ORDERFS_CLOCK_CPU_H
#define ORDERFS_CLOCK_CPU_H

#include <stdint.h>

/* After receiving on a socket. The first request since an answer is charged as a statement. */
void cpu_charge_request(void);
/* Before sending on a socket, whose own end has that channel. */
void cpu_charge_answer(uint64_t channel);

/* Under `measured`. The thread's CPU time counts from a resume to the next pause. */
void cpu_pause(void);
void cpu_resume(void);
void cpu_charge_measured(void);
/* The same, but only a whole time slice: the caller may hold a lock that others need. */
void cpu_charge_long_run(void);

/* The thread has looked at the time or a descriptor. A loop of these has to move time too. */
void cpu_poll(void);

#endif
