/* What a program built with _FORTIFY_SOURCE calls instead. The C library's would bypass ours. */
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clock/preload/real.h"

static size_t within(size_t size, size_t room) {
  if (size > room) abort();
  return size;
}

/* NOLINTBEGIN(*-reserved-identifier) */
WRAPPER ssize_t __read_chk(int fd, void* buffer, size_t size, size_t room) {
  return read(fd, buffer, within(size, room));
}

WRAPPER ssize_t __pread_chk(int fd, void* buffer, size_t size, off_t at, size_t room) {
  return pread(fd, buffer, within(size, room), at);
}

WRAPPER ssize_t __pread64_chk(int, void*, size_t, off64_t, size_t) SAME_AS(__pread_chk);

WRAPPER ssize_t __recv_chk(int fd, void* buffer, size_t size, size_t room, int flags) {
  return recv(fd, buffer, within(size, room), flags);
}

WRAPPER ssize_t __recvfrom_chk(int fd, void* buffer, size_t size, size_t room, int flags,
                               struct sockaddr* from, socklen_t* length) {
  return recvfrom(fd, buffer, within(size, room), flags, from, length);
}

WRAPPER int __poll_chk(struct pollfd* entries, nfds_t count, int milliseconds, size_t room) {
  return poll(entries, within(count, room / sizeof *entries), milliseconds);
}

WRAPPER int __ppoll_chk(struct pollfd* entries, nfds_t count, const struct timespec* timeout,
                        const sigset_t* mask, size_t room) {
  return ppoll(entries, within(count, room / sizeof *entries), timeout, mask);
}
/* NOLINTEND(*-reserved-identifier) */
