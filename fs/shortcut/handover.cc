#include "fs/shortcut/handover.h"

#include <sys/socket.h>

#include <cstring>

#include "base/fd.h"

namespace orderfs::fs {

bool hand_over(const orderfs_short_cut& message, pid_t process, int descriptor) {
  const Fd socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const orderfs_door door = orderfs_door_of(message.door);
  ucred listener{};
  socklen_t size = sizeof listener;
  if (!socket ||
      ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&door), sizeof door) != 0 ||
      ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &listener, &size) != 0 ||
      listener.pid != process) {
    return false;
  }
  std::uint64_t secret = message.secret;
  iovec text{&secret, sizeof secret};
  alignas(cmsghdr) char rights[CMSG_SPACE(sizeof descriptor)] = {};
  msghdr letter{
      .msg_iov = &text, .msg_iovlen = 1, .msg_control = rights, .msg_controllen = sizeof rights};
  cmsghdr* header = CMSG_FIRSTHDR(&letter);
  header->cmsg_len = CMSG_LEN(sizeof descriptor);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  return ::sendmsg(socket.get(), &letter, MSG_NOSIGNAL) == sizeof secret;
}

}  // namespace orderfs::fs
