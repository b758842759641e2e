// The scratch space of one `orderfs run`: clusters, and a directory for each run.
//
// A janitor process removes it, and any mount left in it, once the runner and all the runner's
// children are gone. That holds after SIGKILL too.
#pragma once

#include <sys/types.h>

#include <filesystem>

#include "base/fd.h"

namespace orderfs::lab {

class Workspace {
 public:
  // Makes a directory in `parent`, where the server's user can reach it. Throws Error.
  explicit Workspace(const std::filesystem::path& parent);
  ~Workspace();

  const std::filesystem::path& path() const { return path_; }
  // Apart from the rest, because a socket's path is short. Only the server's user may enter it.
  const std::filesystem::path& socket_directory() const { return socket_directory_; }

 private:
  void start_janitor();

  std::filesystem::path path_;
  std::filesystem::path socket_directory_;
  Fd lifeline_;  // every child inherits it; the janitor waits for the last copy to close
  Fd watched_;   // its other end, held so that a write never meets a broken pipe
  pid_t janitor_ = 0;
};

// One run's part of the workspace, for the process that carries the run out. The destructor removes
// it, with whatever a killed server or daemon left: orphaned processes, and a dead mount.
class RunDirectory {
 public:
  // Throws Error.
  RunDirectory(const Workspace& workspace, int number);
  RunDirectory(const RunDirectory&) = delete;
  RunDirectory& operator=(const RunDirectory&) = delete;
  ~RunDirectory();

  std::filesystem::path data() const { return path_ / "data"; }
  std::filesystem::path mountpoint() const { return path_ / "mount"; }
  std::filesystem::path real_filesystem() const { return path_ / "linux"; }
  const std::filesystem::path& socket_directory() const { return socket_directory_; }

 private:
  std::filesystem::path path_;
  std::filesystem::path socket_directory_;
};

// Kills this process's children, which after PR_SET_CHILD_SUBREAPER include all its orphans.
void end_orphans(pid_t spared);

// Asks the mount table, and so never waits for a daemon. Throws Error.
bool is_mounted(const std::filesystem::path& mountpoint);

// Returns when all in `directory` is on its disk. Throws Error.
void sync_tree(const std::filesystem::path& directory);

// Makes the server's user the owner of a directory. Throws Error.
void give_to_server(const std::filesystem::path& directory);

}  // namespace orderfs::lab
