/* The shim's end of the short cut's ioctl. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/mount.h"

enum { MOST_VISITORS = 8 };

void close_own(int fd) { syscall(SYS_close, fd); }

int take_step(int fd, struct orderfs_short_cut* message) {
  message->version = ORDERFS_PROTOCOL_VERSION;
  const int result = ioctl(fd, ORDERFS_IOC_SHORT_CUT, message);
  const int answered = (result & ~ORDERFS_CALL_ERRNO_MASK) == ORDERFS_CALL_ANSWERED;
  return answered ? result & ORDERFS_CALL_ERRNO_MASK : EOPNOTSUPP;
}

/* Anybody can connect to the door, but only the daemon knows the secret. */
static int receive_descriptor(int visitor, uint64_t secret) {
  uint64_t said = 0;
  struct iovec text = {&said, sizeof said};
  _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))];
  struct msghdr letter = {.msg_iov = &text, .msg_iovlen = 1};
  if (recvmsg(visitor, &letter, MSG_DONTWAIT | MSG_PEEK) != sizeof said || said != secret)
    return -1;
  letter.msg_control = rights;
  letter.msg_controllen = sizeof rights;
  if (recvmsg(visitor, &letter, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return -1;
  const struct cmsghdr* header = CMSG_FIRSTHDR(&letter);
  int fd = -1;
  if (header != NULL && header->cmsg_len == CMSG_LEN(sizeof fd)) {
    memcpy(&fd, CMSG_DATA(header), sizeof fd);
  }
  return fd;
}

static int fetch_through(int door, int fd, struct orderfs_short_cut* message) {
  uint64_t random[2];
  if (getrandom(random, sizeof random, GRND_NONBLOCK) != sizeof random) return -1;
  message->door = random[0];
  message->secret = random[1];
  const struct orderfs_door address = orderfs_door_of(message->door);
  if (bind(door, (const struct sockaddr*)&address, sizeof address) != 0 ||
      listen(door, MOST_VISITORS) != 0 || take_step(fd, message) != 0) {
    return -1;
  }
  int received = -1;
  for (int visitors = 0; received < 0 && visitors < MOST_VISITORS; ++visitors) {
    const int visitor = accept4(door, NULL, NULL, SOCK_CLOEXEC);
    if (visitor < 0) break;
    received = receive_descriptor(visitor, random[1]);
    close_own(visitor);
  }
  return received;
}

int fetch_descriptor(int fd, struct orderfs_short_cut* message) {
  const int door = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (door < 0) return -1;
  int before = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
  const int received = fetch_through(door, fd, message);
  close_own(door);
  pthread_setcancelstate(before, NULL);
  return received;
}
