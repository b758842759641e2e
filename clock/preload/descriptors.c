#include "clock/preload/descriptors.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clock/preload/timers.h"
#include "clock/preload/wait.h"

enum { REMEMBERED = 8192, ONE_PACKET = 2048, TCP_BUFFER = 200 * 1024 };

/* Connected sockets only. A file may be closed inside the C library, unseen. */
static struct connection {
  struct descriptor descriptor;
  uint64_t silent_at; /* by baton_news */
  bool never_blocks;
} connections[REMEMBERED];

static bool is_connection(int fd) {
  return fd >= 0 && fd < REMEMBERED && connections[fd].descriptor.kind == A_SOCKET;
}

static uint64_t news_for(int fd) { return baton_news(page, connections[fd].descriptor.own_end); }

static uint64_t room_at(uint64_t end) { return ~end; }

/*
 * FNV-1a of the socket's own address or its peer's; 0 if it has none. Of an internet address it is
 * the port, since one end may see as IPv6 what the other sees as IPv4.
 */
static uint64_t hash_address(int fd, bool peer, bool* is_internet) {
  struct sockaddr_storage address;
  socklen_t length = sizeof address;
  if ((peer ? getpeername : getsockname)(fd, (struct sockaddr*)&address, &length) != 0) return 0;
  *is_internet = address.ss_family == AF_INET || address.ss_family == AF_INET6;
  if (*is_internet) length = offsetof(struct sockaddr_in, sin_addr);
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  for (socklen_t i = sizeof address.ss_family; i < length && i < sizeof address; ++i) {
    hash = (hash ^ ((const unsigned char*)&address)[i]) * UINT64_C(0x100000001b3);
  }
  return hash;
}

struct descriptor describe(int fd) {
  if (is_connection(fd)) return connections[fd].descriptor;
  KEEP_ERRNO;
  struct statx status;
  if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0) {
    return (struct descriptor){A_FILE, 0, 0};
  }
  switch (status.stx_mode & S_IFMT) {
    case S_IFIFO:
      return (struct descriptor){A_PIPE, status.stx_ino, status.stx_ino};
    case 0: /* an eventfd or a signalfd; they all have one inode */
      return (struct descriptor){AN_EVENT, status.stx_ino, status.stx_ino};
    case S_IFCHR:
      if (status.stx_rdev_major != 1 || status.stx_rdev_minor != 9) return (struct descriptor){0};
      return (struct descriptor){DEV_URANDOM, 0, 0};
    case S_IFSOCK:
      break;
    default:
      return (struct descriptor){A_FILE, 0, 0};
  }
  bool is_internet = false;
  const uint64_t peer = hash_address(fd, true, &is_internet);
  if (peer == 0) return (struct descriptor){A_SOCKET, UNCONNECTED, UNCONNECTED};
  const uint64_t own = hash_address(fd, false, &is_internet);
  const struct descriptor connection = {A_SOCKET, 3 * own + peer, 3 * peer + own, is_internet};
  if (fd < REMEMBERED) connections[fd] = (struct connection){connection};
  return connection;
}

void forget_descriptor(int fd) {
  if (is_connection(fd)) connections[fd] = (struct connection){0};
}

bool is_ready(int fd, short events) {
  return REAL(poll)(&(struct pollfd){fd, events, 0}, 1, 0) != 0;
}

bool is_blocking(int fd) {
  if (is_connection(fd) && connections[fd].never_blocks) return false;
  KEEP_ERRNO;
  const int flags = REAL(fcntl)(fd, F_GETFL);
  const bool blocking = flags >= 0 && !(flags & O_NONBLOCK);
  if (is_connection(fd)) connections[fd].never_blocks = !blocking;
  return blocking;
}

void forget_blocking(int fd) {
  if (is_connection(fd)) connections[fd].never_blocks = false;
}

WRAPPER int ioctl(int fd, unsigned long request, ...) {
  va_list list;
  va_start(list, request);
  void* argument = va_arg(list, void*);
  va_end(list);
  if (request == FIONBIO) forget_blocking(fd);
  return REAL(ioctl)(fd, request, argument);
}

void note_silent(int fd) {
  if (is_connection(fd)) connections[fd].silent_at = news_for(fd);
}

/* If the only news since a silence is one small send, the read has taken all there was. */
void note_read(int fd, size_t size, size_t room) {
  if (!is_connection(fd)) return;
  const uint64_t before = connections[fd].silent_at;
  const bool all = size < room && size <= ONE_PACKET && before != 0 && before + 1 == news_for(fd);
  connections[fd].silent_at = all ? before + 1 : 0;
}

bool is_still_silent(int fd) {
  return is_connection(fd) && connections[fd].silent_at == news_for(fd) && !self->audited &&
         baton_running(page);
}

bool is_delayed(int fd) {
  return is_connection(fd) && baton_delayed_until(page, connections[fd].descriptor.own_end) != 0;
}

void watch_descriptor(const struct descriptor* descriptor, unsigned events) {
  if (descriptor->own_end == 0) return;
  watch_channel(descriptor->own_end);
  if (events & POLLOUT) watch_channel(room_at(descriptor->own_end));
}

void announce_data(const struct descriptor* descriptor) {
  if (descriptor->far_end != 0) wake_channel(descriptor->far_end);
}

void announce_room(const struct descriptor* descriptor) {
  if (descriptor->far_end != 0) wake_channel(room_at(descriptor->far_end));
}

void before_closing(int fd) {
  if (on_clock()) {
    const struct descriptor descriptor = describe(fd);
    announce_data(&descriptor);
    if (descriptor.kind == A_FILE) wake_channel(FILE_LOCKS);
    forget_epoll_interests(fd);
    forget_timerfd(fd);
  }
  forget_descriptor(fd);
}

WRAPPER int close(int fd) {
  KEEP_BATON;
  before_closing(fd);
  return REAL(close)(fd);
}

WRAPPER int close_range(unsigned first, unsigned last, int flags) {
  KEEP_BATON;
  if (on_clock() && !(flags & CLOSE_RANGE_CLOEXEC)) {
    baton_signal(page, 0, 0);
    for (int fd = (int)first; fd >= 0 && (unsigned)fd <= last && fd < REMEMBERED; ++fd) {
      forget_descriptor(fd);
      forget_epoll_interests(fd);
      forget_timerfd(fd);
    }
  }
  return REAL(close_range)(first, last, flags);
}

WRAPPER void closefrom(int first) {
  close_range(first, ~0U, 0);
  REAL(closefrom)(first); /* for a kernel without that call */
}

WRAPPER int dup2(int from, int to) {
  KEEP_BATON;
  if (from != to) before_closing(to);
  return REAL(dup2)(from, to);
}

WRAPPER int dup3(int from, int to, int flags) {
  KEEP_BATON;
  if (from != to) before_closing(to);
  return REAL(dup3)(from, to, flags);
}

WRAPPER int shutdown(int fd, int how) {
  KEEP_BATON;
  if (on_clock()) {
    const struct descriptor descriptor = describe(fd);
    announce_data(&descriptor);
    wake_channel(descriptor.own_end);
  }
  return REAL(shutdown)(fd, how);
}

/*
 * A Unix socket has the kernel pick an abstract address, unless it has one. TCP gives up what goes
 * by the host's time: Nagle's delay, pacing, and buffers that size themselves.
 */
void prepare_socket(int fd, int family) {
  KEEP_ERRNO;
  if (family == AF_UNIX) {
    (void)!bind(fd, &(const struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t));
  } else if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0) {
    setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof "reno");
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){TCP_BUFFER}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){TCP_BUFFER}, sizeof(int));
  }
}

WRAPPER int socketpair(int domain, int type, int protocol, int ends[2]) {
  if (REAL(socketpair)(domain, type, protocol, ends) != 0) return -1;
  for (int end = 0; end < 2; ++end) {
    forget_descriptor(ends[end]);
    prepare_socket(ends[end], domain);
  }
  return 0;
}

WRAPPER int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length) {
  KEEP_BATON;
  if (on_clock()) {
    const struct sockaddr* target = address.__sockaddr__;
    if (target != NULL) prepare_socket(fd, target->sa_family);
    wake_channel(UNCONNECTED);
  }
  forget_descriptor(fd);
  return REAL(connect)(fd, address, length);
}
