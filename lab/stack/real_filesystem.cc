#include "lab/stack/real_filesystem.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/host/process.h"
#include "lab/stack/linux_settings.h"

namespace orderfs::lab {
namespace {

// EXT4_IOC_SHUTDOWN and XFS_IOC_GOINGDOWN, with their flag for writing nothing more.
constexpr unsigned long kShutDownFilesystem = _IOR('X', 125, std::uint32_t);
constexpr std::uint32_t kWriteNothing = 2;

std::string mkfs_for(Stack stack) { return fmt::format("/sbin/mkfs.{}", word_for(stack)); }

}  // namespace

void check_real_filesystem(Stack stack) {
  const char* name = word_for(stack);
  if (::geteuid() != 0)
    throw Error("stack = {} needs root, to make a loop device and mount it", name);
  if (::access("/dev/loop-control", W_OK) != 0) {
    throw Error("stack = {} needs loop devices, and /dev/loop-control gives: {}", name,
                errno_text(errno));
  }
  if (::access(mkfs_for(stack).c_str(), X_OK) != 0) {
    throw Error("stack = {} needs {}; install {}", name, mkfs_for(stack),
                stack == Stack::xfs ? "xfsprogs" : "e2fsprogs");
  }
}

void make_image(Stack stack, const std::filesystem::path& image, Bytes size, Duration limit) {
  std::filesystem::create_directories(image.parent_path());
  write_file(image, "");
  std::filesystem::resize_file(image, size / kMiB * kMiB);
  Launch mkfs{{mkfs_for(stack), "-q"}};
  if (stack == Stack::xfs) {
    mkfs.argv.insert(mkfs.argv.end(), {"-s", "size=4096"});
  } else {
    // Otherwise the kernel would fill in the tables during the run.
    mkfs.argv.insert(mkfs.argv.end(),
                     {"-b", "4096", "-m", "0", "-J", "size=64", "-E", "lazy_itable_init=0"});
  }
  mkfs.argv.push_back(image);
  capture(mkfs, limit);
}

RealFilesystem::RealFilesystem(const RunSpec& spec, const scheduler::Storage& storage,
                               const std::filesystem::path& image, std::filesystem::path mountpoint)
    : disk_(image), mountpoint_(std::move(mountpoint)) {
  configure_disk(disk_, spec.machine, storage);
  std::filesystem::create_directories(mountpoint_);
  if (::mount(disk_.path().c_str(), mountpoint_.c_str(), word_for(spec.stack),
              MS_NOATIME | MS_NODEV | MS_NOSUID, mount_options(spec).c_str()) != 0) {
    throw Error("cannot mount {} on {}: {}", word_for(spec.stack), disk_.path().string(),
                errno_text(errno));
  }
  ::rmdir((mountpoint_ / "lost+found").c_str());
}

// In a process of its own, which can be given a limit.
void RealFilesystem::sync(Duration limit) const {
  capture({{"sync", "--file-system", mountpoint_}}, limit);
}

RealFilesystem::~RealFilesystem() {
  // The mountpoint's own filesystem is the host's, which must never get this request.
  struct stat disk {};
  struct stat mounted {};
  if (const Fd top(::open(mountpoint_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
      top && ::stat(disk_.path().c_str(), &disk) == 0 && ::fstat(top.get(), &mounted) == 0 &&
      mounted.st_dev == disk.st_rdev) {
    ::ioctl(top.get(), kShutDownFilesystem, &kWriteNothing);
  }
  ::umount2(mountpoint_.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW);
}

}  // namespace orderfs::lab
