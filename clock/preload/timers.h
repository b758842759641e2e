/*
 * Alarms, POSIX timers and timerfds. Every thread of a process wakes for its next timer, and the
 * first to run rings it.
 */
#pragma once

#include <stdint.h>

int64_t next_timer(void);
/* With signals blocked. */
void ring_due_timers(void);
/* For the child of a fork. */
void forget_timers(void);
/* The descriptor is being closed. */
void forget_timerfd(int fd);
