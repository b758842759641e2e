/*
 * Calls on files. FUSE holds kernel locks across a request, and a second caller that blocked on
 * one would take the baton with it. So the daemon answers at once a call that the model delays,
 * and the caller waits here, before the call returns, until the daemon has really finished it. A
 * sync still returns only after its bytes have landed.
 */
#ifndef ORDERFS_CLOCK_FILES_H
#define ORDERFS_CLOCK_FILES_H

/* For a read or write that was not wrapped, such as stdio's. No time has passed since. */
void serve_late_wait(void);

#endif
