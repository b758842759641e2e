/* The shim's end of the short cut's ioctl. Thread-safe, and no cancellation point. */
#ifndef ORDERFS_SHIM_STEPS_H
#define ORDERFS_SHIM_STEPS_H

#include "control/short_cut.h"

/* Sends the message on `fd` and puts the reply in its place. Returns 0 or an errno value. */
int take_step(int fd, struct orderfs_short_cut* message);

/* For a step that hands over a descriptor. Returns that, or -1. */
int fetch_descriptor(int fd, struct orderfs_short_cut* message);

void close_own(int fd);

#endif
