// The life of a mount, and what has to hold before one is tried (preflight.cc).
#pragma once

#include <functional>
#include <string>

#include "fs/mount_options.h"

namespace orderfs::fs {

// Why this user cannot use /dev/fuse and what to do about it, or nothing.
std::string fuse_device_problem();

// The resolved path of a directory that can be mounted, or mounted on. Throws Error.
std::filesystem::path mountable_directory(const std::filesystem::path& path);

// Refuses arrangements in which the daemon would wait for itself. Throws Error.
void check_arrangement(const MountOptions& options);

struct Mounted {
  bool takes_syncfs = false;  // without the shim
};
using OnMounted = std::function<void(Mounted)>;

// Mounts, calls `mounted`, and serves until an unmount, a power cut, SIGTERM, SIGINT or SIGHUP.
// Throws Error if it cannot mount, having changed nothing, or if held bytes could not be written.
void serve_mount(const MountOptions& options, const OnMounted& mounted);

// The same in a process of its own. Returns once the mount answers.
Mounted spawn_mount(const MountOptions& options);

}  // namespace orderfs::fs
