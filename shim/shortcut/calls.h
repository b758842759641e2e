/*
 * Reads, writes and syncs by the short cut (control/short_cut.h). Whatever it declines, the caller
 * does by the real call. Thread-safe, and safe in a signal handler.
 */
#pragma once

#include <sys/uio.h>

#include "shim/shortcut/scout.h"

enum { DECLINED = -2 };

/* Returns as preadv and pwritev do, or DECLINED. `offset` is AT_POSITION for readv and writev. */
ssize_t short_transfer(int fd, enum use use, const struct iovec* parts, int count, off64_t offset);

/* Returns 0, an errno value or NOT_ANSWERED. */
int short_sync(int fd, bool data_only);

/* Whether this thread is in one of those. If so, the caller is a signal handler. */
bool is_inside_short_cut(void);
