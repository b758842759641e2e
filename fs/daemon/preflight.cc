// What has to hold before a mount is tried.
#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/fd.h"
#include "control/mount_table.h"
#include "fs/daemon/daemon.h"

namespace orderfs::fs {

std::string fuse_device_problem() {
  if (Fd(::open("/dev/fuse", O_RDWR | O_CLOEXEC))) return "";
  if (errno == ENOENT || errno == ENODEV) {
    return "/dev/fuse is missing; run modprobe fuse, or start the container with --device "
           "/dev/fuse";
  }
  return fmt::format(
      "no access to /dev/fuse: {}; mount as root, or have root run chmod 666 /dev/fuse",
      errno_text(errno));
}

std::filesystem::path mountable_directory(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 && errno == ENOENT) {
    throw Error("the directory {} does not exist; check the path, or create it", path.native());
  }
  std::filesystem::path resolved = control::resolve(path);
  for (const std::filesystem::path& mountpoint : control::mountpoints()) {
    if (control::is_within(resolved, mountpoint)) {
      throw Error("{} is already on an orderfs mount; first run: orderfs unmount {}", path.native(),
                  shell_path(mountpoint.native()));
    }
  }
  if (!std::filesystem::is_directory(resolved)) throw Error("{} is not a directory", path.native());
  return resolved;
}

void check_arrangement(const MountOptions& options) {
  if (options.mountpoint != options.directory &&
      control::is_within(options.mountpoint, options.directory)) {
    throw UsageError("the mountpoint {} is inside the directory {}; choose one outside it",
                     options.mountpoint.native(), options.directory.native());
  }
  for (const std::filesystem::path& top : {options.mountpoint, options.directory}) {
    if (control::is_within(options.trace, top)) {
      throw UsageError(
          "the trace {} would be inside the mount ({}); give --trace a file outside it",
          options.trace.native(), top.native());
    }
  }
  if (const std::string problem = fuse_device_problem(); !problem.empty()) {
    throw Error("{}", problem);
  }
}

}  // namespace orderfs::fs
