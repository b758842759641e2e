// Since Linux 6.18 the kernel passes syncfs and sync on to a `fuseblk` mount. Such a mount needs
// root and a block device, which it never reads or writes.
#pragma once

#include <string>

#include "base/fd.h"

namespace orderfs::fs {

// An empty loop device. It frees itself when `fd` and the mount have both gone.
struct BlockDevice {
  Fd fd;  // none if we can have no device, or it would bring no syncfs
  std::string path;
};

BlockDevice device_for_syncfs();

}  // namespace orderfs::fs
