// Keeps one start of a server, and its clients, away from all other servers.
//
// 1. They share a network that has only a loopback, so port 5432 there is that server's.
// 2. The server has a root directory of its own. In it are its cluster and its socket; read-only,
//    the system's programs and what it is given to read; and a /tmp that ends with it. A read-only
//    view of the whole host would not do, since a socket can be reached through one.
// 3. Pids and System V memory stay the host's, because the mount and the virtual clock go by them.
//
// This holds in a cluster's own habits, such as its triggers and jobs. It is no prison for an
// attacker. An ordinary user gets the right to do all this from a user namespace.
#pragma once

#include <filesystem>
#include <functional>
#include <set>

#include "base/fd.h"

namespace orderfs::lab {

using Paths = std::set<std::filesystem::path>;

class Isolation {
 public:
  // To be called between fork and exec, as Launch::enter. Sets errno if it fails.
  using Entry = std::function<bool()>;

  // Why this host allows none, or "".
  static const std::string& obstacle();

  // Throws Error.
  Isolation();

  Entry for_client() const { return std::bind_front(&Isolation::join, this); }
  // For a user's program, which may look for a server in the usual places: it finds `socket` there.
  Entry for_command(std::filesystem::path socket) const;
  // All paths are absolute.
  Entry for_server(Paths writable, Paths readable) const;

 private:
  bool join() const;

  Fd users_;  // none for root
  Fd network_;
};

}  // namespace orderfs::lab
