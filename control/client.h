// The other end of the side channel: commands to a running mount, and the libraries that put a
// program on one. Everything here throws Error.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "base/fd.h"
#include "control/protocol.h"

namespace orderfs::control {

class Client {
 public:
  // `path` is the mountpoint, or any directory in the mount. It keeps the mount busy.
  explicit Client(const std::filesystem::path& path);

  nlohmann::ordered_json command(orderfs_command command, const std::string& text = "{}") const;
  pid_t daemon_pid() const;
  void mark(const std::string& text) const;
  // Returns when all that has been written is durable.
  void sync() const;

 private:
  std::filesystem::path path_;
  Fd fd_;
};

// Flushes the trace of a live mount, and returns where it is.
std::filesystem::path flush_trace(const std::filesystem::path& mountpoint);

// Returns when the process has ended. Make it while the process is known to be alive.
class ExitWatch {
 public:
  explicit ExitWatch(pid_t process);
  void terminate() const;
  void wait() const;

 private:
  pid_t process_;
  Fd pidfd_;
};

// The preload shim: $ORDERFS_SHIM, or the one built or installed with this program.
std::filesystem::path shim_path();
// The library that puts a program on a virtual clock. It comes before the shim in LD_PRELOAD.
std::filesystem::path clock_library_path();

}  // namespace orderfs::control
