// The host of a server that runs on this one, as /proc and /sys show it to any user.
#pragma once

#include <filesystem>

#include "lab/observe/watched_server.h"

namespace orderfs::lab {

struct WatchedHost {
  // Nothing if the server's processes are not here.
  static std::optional<WatchedHost> of(const ServerFacts& server);

  // Adds the server's CPU time, the dirty memory, and the work of the device.
  void sample(Counters& counters) const;
  // A file of the device's queue, such as "rotational"; "" if it has none.
  std::string queue(const char* name) const;

  pid_t postmaster = 0;
  int cores = 1;
  Bytes ram = 0;
  Bytes dirty_background = 0;
  Bytes dirty_limit = 0;
  Duration dirty_expire{};
  std::string filesystem;
  std::filesystem::path device;  // under /sys; empty if the data is on no block device
  bool wal_apart = false;        // the WAL is seen to be on another one
};

}  // namespace orderfs::lab
