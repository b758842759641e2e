#include "fs/fuse/block_device.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace orderfs::fs {

BlockDevice device_for_syncfs() {
  utsname system{};
  ::uname(&system);
  if (::geteuid() != 0 || ::strverscmp(system.release, "6.18") < 0) return {};
  const Fd control(::open("/dev/loop-control", O_RDWR | O_CLOEXEC));
  const Fd nothing(::memfd_create("orderfs", MFD_CLOEXEC));
  loop_config config{.fd = static_cast<std::uint32_t>(nothing.get())};
  config.info.lo_flags = LO_FLAGS_AUTOCLEAR;
  // Somebody else may take the free device before we do.
  for (int attempt = 0; attempt < 100; ++attempt) {
    const int number = ::ioctl(control.get(), LOOP_CTL_GET_FREE);
    if (number < 0) break;
    const std::string path = "/dev/loop" + std::to_string(number);
    Fd device(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (device && ::ioctl(device.get(), LOOP_CONFIGURE, &config) == 0) {
      return {std::move(device), path};
    }
    if (errno != EBUSY && errno != ENXIO) break;
  }
  return {};
}

}  // namespace orderfs::fs
