/* Futexes, and the condition variables and barriers that are built like them. */
#ifndef ORDERFS_CLOCK_CONDITIONS_H
#define ORDERFS_CLOCK_CONDITIONS_H

#include <stdint.h>
#include <time.h>

/* As the system call, for a thread on the clock. */
long futex_on_clock(uint32_t* word, int operation, uint32_t value, const struct timespec* time);

#endif
