/* Reading and writing sockets, pipes and eventfds. A blocking call waits on the clock. */
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/inotify.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clock/preload/cpu.h"
#include "clock/preload/descriptors.h"
#include "clock/preload/wait.h"

struct readiness {
  struct pollfd entry;
  const struct descriptor* descriptor;
};

static bool try_readiness(void* subject) {
  const struct pollfd* entry = &((struct readiness*)subject)->entry;
  return is_ready(entry->fd, entry->events);
}

static void watch_readiness(void* subject) {
  const struct readiness* readiness = subject;
  watch_descriptor(readiness->descriptor, readiness->entry.events);
}

static int64_t socket_deadline(int fd, short events) {
  struct timeval limit = {0, 0};
  socklen_t length = sizeof limit;
  getsockopt(fd, SOL_SOCKET, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit, &length);
  if (limit.tv_sec == 0 && limit.tv_usec == 0) return CLOCK_NEVER;
  return deadline_after(&(struct timespec){limit.tv_sec, limit.tv_usec * 1000});
}

/* Waits as a blocking call would. False, with errno set, if that call would have failed. */
static bool await_ready(const char* call, int fd, const struct descriptor* descriptor,
                        short events) {
  struct readiness readiness = {{.fd = fd, .events = events}, descriptor};
  const int error = await(&(struct wait){
      .call = call,
      .attempt = try_readiness,
      .watch = watch_readiness,
      .subject = &readiness,
      .deadline = descriptor->kind == A_SOCKET ? socket_deadline(fd, events) : CLOCK_NEVER,
      .interruption = UNLESS_RESTARTING});
  if (error != 0) errno = error == ETIMEDOUT ? EAGAIN : error;
  return error == 0;
}

static bool would_block(ssize_t result, int fd, int flags) {
  return result < 0 && errno == EAGAIN && !(flags & MSG_DONTWAIT) && is_blocking(fd);
}

WRAPPER int accept4(int fd, __SOCKADDR_ARG address, socklen_t* restrict length, int flags) {
  if (on_clock() && is_blocking(fd)) {
    const struct descriptor descriptor = describe(fd);
    if (!await_ready("accept", fd, &descriptor, POLLIN)) return -1;
  }
  const int connection = REAL(accept4)(fd, address, length, flags);
  forget_descriptor(connection);
  if (connection >= 0 && describe(connection).is_tcp) prepare_socket(connection, AF_INET);
  return connection;
}

WRAPPER int accept(int fd, __SOCKADDR_ARG address, socklen_t* restrict length) {
  return accept4(fd, address, length, 0);
}

static ssize_t after_receiving(int fd, const struct descriptor* descriptor, ssize_t result) {
  if (result > 0) {
    sleep_until(baton_delayed_until(page, descriptor->own_end));
    if (descriptor->is_tcp) {
      /* A delayed acknowledgement would hold the sender's data back by the host's clock. */
      cpu_pause();
      setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
      cpu_resume();
    }
    announce_room(descriptor);
    if (descriptor->kind == A_SOCKET) cpu_charge_request();
  } else if (result < 0) {
    cpu_poll(LOOK_COST);
  }
  return result;
}

WRAPPER ssize_t recvfrom(int fd, void* restrict buffer, size_t size, int flags, __SOCKADDR_ARG from,
                         socklen_t* restrict length) {
  if (!on_clock()) return REAL(recvfrom)(fd, buffer, size, flags, from, length);
  KEEP_BATON;
  const struct descriptor descriptor = describe(fd);
  const bool all = (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
  for (size_t done = 0;;) {
    const ssize_t got = flags == 0 && is_still_silent(fd) && !is_blocking(fd)
                            ? fail_with(EAGAIN)
                            : REAL(recvfrom)(fd, (char*)buffer + done, size - done,
                                             flags | MSG_DONTWAIT, from, length);
    if (flags == 0 && got < 0 && errno == EAGAIN) note_silent(fd);
    if (flags == 0 && got > 0) note_read(fd, got, size);
    after_receiving(fd, &descriptor, got);
    if (got > 0) done += got;
    if (got > 0 && all && done < size) continue;
    if (would_block(got, fd, flags) && await_ready("recv", fd, &descriptor, POLLIN)) continue;
    return done > 0 ? (ssize_t)done : got;
  }
}

WRAPPER ssize_t recv(int fd, void* buffer, size_t size, int flags) {
  return recvfrom(fd, buffer, size, flags, (struct sockaddr*)NULL, NULL);
}

WRAPPER ssize_t recvmsg(int fd, struct msghdr* message, int flags) {
  if (!on_clock()) return REAL(recvmsg)(fd, message, flags);
  const struct descriptor descriptor = describe(fd);
  ssize_t got = 0;
  do {
    got = REAL(recvmsg)(fd, message, flags | MSG_DONTWAIT);
  } while (would_block(got, fd, flags) && await_ready("recvmsg", fd, &descriptor, POLLIN));
  return after_receiving(fd, &descriptor, got);
}

WRAPPER ssize_t sendto(int fd, const void* buffer, size_t size, int flags, __CONST_SOCKADDR_ARG to,
                       socklen_t length) {
  if (!on_clock()) return REAL(sendto)(fd, buffer, size, flags, to, length);
  KEEP_BATON;
  const struct descriptor descriptor = describe(fd);
  bool delayed = cpu_charge_answer(descriptor.own_end, descriptor.far_end);
  for (size_t done = 0;; delayed = false) {
    const ssize_t sent =
        REAL(sendto)(fd, (const char*)buffer + done, size - done, flags | MSG_DONTWAIT, to, length);
    if (sent >= 0) {
      if (!delayed) announce_data(&descriptor);
      done += sent;
      if (done == size) return (ssize_t)done;
    } else if (!would_block(sent, fd, flags) || !await_ready("send", fd, &descriptor, POLLOUT)) {
      return done > 0 ? (ssize_t)done : -1;
    }
  }
}

WRAPPER ssize_t send(int fd, const void* buffer, size_t size, int flags) {
  return sendto(fd, buffer, size, flags, (const struct sockaddr*)NULL, 0);
}

/* Goes on with a blocking write of which the first `done` bytes have been taken. */
static ssize_t write_rest(int fd, const struct descriptor* descriptor, const struct iovec* parts,
                          size_t count, size_t done, int flags) {
  size_t start = 0;
  for (size_t part = 0; part < count; start += parts[part++].iov_len) {
    while (done < start + parts[part].iov_len) {
      const char* from = (const char*)parts[part].iov_base + (done - start);
      const size_t left = start + parts[part].iov_len - done;
      ssize_t written = -1;
      if (descriptor->kind == A_SOCKET) {
        written = send(fd, from, left, flags);
      } else if (await_ready("write", fd, descriptor, POLLOUT)) {
        /* A pipe that polls as writable takes this much without blocking. */
        written = REAL(write)(fd, from, left < PIPE_BUF ? left : PIPE_BUF);
        announce_data(descriptor);
      }
      if (written <= 0) return done > 0 ? (ssize_t)done : written;
      done += written;
    }
  }
  return (ssize_t)done;
}

WRAPPER ssize_t sendmsg(int fd, const struct msghdr* message, int flags) {
  if (!on_clock()) return REAL(sendmsg)(fd, message, flags);
  KEEP_BATON;
  const struct descriptor descriptor = describe(fd);
  cpu_charge_answer(descriptor.own_end, descriptor.far_end);
  ssize_t sent = 0;
  do {
    sent = REAL(sendmsg)(fd, message, flags | MSG_DONTWAIT);
  } while (would_block(sent, fd, flags) && await_ready("sendmsg", fd, &descriptor, POLLOUT));
  if (sent < 0) return sent;
  announce_data(&descriptor);
  return write_rest(fd, &descriptor, message->msg_iov, message->msg_iovlen, sent, flags);
}

ssize_t read_stream(int fd, const struct descriptor* descriptor, const struct iovec* parts,
                    int count) {
  KEEP_BATON;
  if (is_blocking(fd) && !await_ready("read", fd, descriptor, POLLIN)) return -1;
  return after_receiving(fd, descriptor, REAL(readv)(fd, parts, count));
}

ssize_t write_stream(int fd, const struct descriptor* descriptor, const struct iovec* parts,
                     int count) {
  KEEP_BATON;
  if (descriptor->kind == A_SOCKET) {
    return sendmsg(fd, &(struct msghdr){.msg_iov = (struct iovec*)parts, .msg_iovlen = count}, 0);
  }
  if (is_blocking(fd)) return write_rest(fd, descriptor, parts, count, 0, 0);
  announce_data(descriptor);
  return REAL(writev)(fd, parts, count);
}

/* These refuse as a kernel may, whereupon programs poll, read and write instead. */

WRAPPER int inotify_init1(int flags) {
  return on_clock() ? fail_with(ENOSYS) : REAL(inotify_init1)(flags);
}

WRAPPER int inotify_init(void) { return inotify_init1(0); }

WRAPPER ssize_t splice(int from, off64_t* from_at, int to, off64_t* to_at, size_t size,
                       unsigned flags) {
  return on_clock() ? fail_with(EINVAL) : REAL(splice)(from, from_at, to, to_at, size, flags);
}

WRAPPER ssize_t sendfile64(int to, int from, off64_t* at, size_t size) {
  if (on_clock() && describe(to).kind != A_FILE) return fail_with(EINVAL);
  return REAL(sendfile64)(to, from, at, size);
}

WRAPPER ssize_t sendfile(int, int, off_t*, size_t) SAME_AS(sendfile64);
