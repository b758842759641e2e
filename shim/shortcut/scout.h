/*
 * Decides when a descriptor should have a lease. Asking costs several round trips, and most
 * descriptors are not on a mount at all, so each counts down calls until it is looked at again.
 * All that is kept here is a hint: when it is out of date, a call takes the slow way. Thread-safe.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum use { READING, WRITING, SYNCING };

enum { AT_POSITION = -1 };

/* Counts a call on a descriptor that has no lease. It makes no system call. */
bool is_time_to_look(int fd, enum use use);
/* Returns whether the descriptor now has a lease. `offset` may be AT_POSITION. */
bool look_for_lease(int fd, enum use use, off64_t offset, size_t length);
/* The number is free, and may come to mean another file. */
void forget_sightings(int fd);
