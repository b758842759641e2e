// The life of a mount.
#pragma once

#include <functional>

#include "fs/mount_options.h"

namespace orderfs::fs {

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
