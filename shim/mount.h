/* How the shim recognises an orderfs mount and talks to its daemon. Only the steps change errno. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "control/short_cut.h"

/* The descriptor is on another filesystem, or the daemon found the arguments invalid. */
enum { NOT_ANSWERED = -1 };

/*
 * Sends a call to the descriptor's daemon. Returns 0, the call's errno value or NOT_ANSWERED.
 * A daemon that has died, or dies during the call, gives an errno value.
 */
int ask(int fd, uint32_t kind, off64_t offset, off64_t length, uint32_t argument);

/* What the kernel knows of a descriptor, without asking any daemon. Returns its device, or 0. */
uint64_t examine(int fd, struct statx* status);
/* Whether what examine() found is a regular file on a kind of device that a mount can have. */
bool may_be_on_mount(uint64_t device, const struct statx* status);

/* Whether the descriptor is a file or directory on orderfs, or on a FUSE mount that has died. */
bool on_mount(int fd);

/* Whether it is a file on orderfs. If so, sets `size` without waiting for the file's writers. */
bool size_on_mount(int fd, off64_t* size);

/*
 * Has the kernel send the daemon what was dirtied through mmap, as a sync must. Returns 0, an errno
 * value, or NOT_ANSWERED if that call is refused.
 */
int hand_over_mapped_pages(int fd);

/*
 * Has the orderfs mount that holds `fd` sync all its files, or every mount if `fd` is negative.
 * Returns 0 or an errno value.
 */
int sync_mounts(int fd);

/* The short cut's ioctl (shortcut/steps.c). Thread-safe, and no cancellation point. */

/* Sends the message on `fd` and puts the reply in its place. Returns 0 or an errno value. */
int take_step(int fd, struct orderfs_short_cut* message);

/* For a step that hands over a descriptor. Returns that, or -1. */
int fetch_descriptor(int fd, struct orderfs_short_cut* message);

void close_own(int fd);
