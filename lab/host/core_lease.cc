#include "lab/host/core_lease.h"

#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cassert>

#include "base/error.h"

namespace orderfs::lab {

std::vector<int> usable_cores() {
  const int first = std::max(0, ::sched_getcpu());
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cores{first};
  for (int step = 1; step < CPU_SETSIZE; ++step) {
    const int core = (first + step) % CPU_SETSIZE;
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

CoreLease::CoreLease(std::span<const int> cores)
    : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  assert(!cores.empty());
  if (!socket_) throw Error("cannot reserve a core: {}", errno_text(errno));
  for (int tenant = 0;; ++tenant) {
    for (const int core : cores) {
      sockaddr_un address{.sun_family = AF_UNIX};
      fmt::format_to(&address.sun_path[1], "orderfs core {} tenant {}", core, tenant);
      if (::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
        core_ = core;
        return;
      }
      if (errno != EADDRINUSE) throw Error("cannot reserve a core: {}", errno_text(errno));
    }
  }
}

}  // namespace orderfs::lab
