/* Reading and writing sockets, pipes and eventfds. A blocking call waits on the clock. */
#ifndef ORDERFS_CLOCK_STREAMS_H
#define ORDERFS_CLOCK_STREAMS_H

#include <sys/uio.h>

#include "clock/preload/descriptors.h"

/* As readv and writev. */
ssize_t read_stream(int fd, const struct descriptor* descriptor, const struct iovec* parts,
                    int count);
ssize_t write_stream(int fd, const struct descriptor* descriptor, const struct iovec* parts,
                     int count);

#endif
