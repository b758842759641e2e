// Gives a descriptor to a client, through the socket on which it listens (control/short_cut.h).
#include <fmt/core.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <vector>

#include "base/fd.h"
#include "fs/shortcut/grants.h"

namespace orderfs::fs {
namespace {

int new_socket() { return ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

// A door can be reached only from its own network, and an experiment's server has its own. To enter
// that, an ordinary user has to enter its user namespace too, which no thread may do. So a child
// that shares our descriptors makes the socket.
Fd socket_in_network_of(pid_t process) {
  std::error_code unseen;
  if (std::filesystem::equivalent("/proc/self/ns/net", fmt::format("/proc/{}/ns/net", process),
                                  unseen) ||
      unseen) {
    return Fd(new_socket());
  }
  struct Errand {
    Fd client;
    Fd socket;
  } errand{Fd(static_cast<int>(::syscall(SYS_pidfd_open, process, 0)))};
  const auto go = [](void* given) {
    auto& [client, socket] = *static_cast<Errand*>(given);
    if (::setns(client.get(), CLONE_NEWNET) == 0 ||
        ::setns(client.get(), CLONE_NEWUSER | CLONE_NEWNET) == 0) {
      socket.reset(new_socket());
    }
    return 0;
  };
  std::vector<char> stack(64 * kKiB);
  const pid_t child =
      ::clone(go, stack.data() + stack.size(), CLONE_VM | CLONE_FILES | CLONE_VFORK, &errand);
  if (child > 0) ::waitpid(child, nullptr, __WCLONE);
  return std::move(errand.socket);
}

}  // namespace

bool hand_over(const orderfs_short_cut& message, pid_t process, int descriptor) {
  const Fd socket = socket_in_network_of(process);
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
