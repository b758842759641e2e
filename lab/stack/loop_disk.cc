#include "lab/stack/loop_disk.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "lab/host/process.h"

namespace orderfs::lab {
namespace {

// Far above the numbers that losetup hands out.
constexpr int kFirstLoopNumber = 20'000;
constexpr int kLoopNumbers = 4096;

std::filesystem::path sysfs_file(int number, const std::string& name) {
  return fmt::format("/sys/block/loop{}/{}", number, name);
}

}  // namespace

LoopDisk::LoopDisk(const std::filesystem::path& image)
    : control_(::open("/dev/loop-control", O_RDWR | O_CLOEXEC)) {
  if (!control_) throw Error("cannot open /dev/loop-control: {}", errno_text(errno));
  const Fd file(::open(image.c_str(), O_RDWR | O_DIRECT | O_CLOEXEC));
  if (!file) throw Error("cannot open {}: {}", image.string(), errno_text(errno));

  // Removal fails for a device that is in use. The lock keeps it from one that is just being made.
  ::flock(control_.get(), LOCK_EX);
  for (number_ = kFirstLoopNumber;; ++number_) {
    ::ioctl(control_.get(), LOOP_CTL_REMOVE, number_);
    if (::ioctl(control_.get(), LOOP_CTL_ADD, number_) >= 0) break;
    if (errno != EEXIST || number_ == kFirstLoopNumber + kLoopNumbers) {
      throw Error("cannot make a loop device: {}", errno_text(errno));
    }
  }
  loop_config config{};
  config.fd = file.get();
  config.block_size = kPageSize;
  config.info.lo_flags = LO_FLAGS_DIRECT_IO | LO_FLAGS_AUTOCLEAR;
  device_.reset(::open(path().c_str(), O_RDWR | O_CLOEXEC));
  const int error = device_ && ::ioctl(device_.get(), LOOP_CONFIGURE, &config) == 0 ? 0 : errno;
  ::flock(control_.get(), LOCK_UN);
  if (error == 0) return;
  remove();
  throw Error("cannot set up {}: {}", path().string(), errno_text(error));
}

LoopDisk::~LoopDisk() { remove(); }

void LoopDisk::remove() {
  const auto removed = [this] {
    ::flock(control_.get(), LOCK_EX);
    device_.reset();
    const bool gone = ::ioctl(control_.get(), LOOP_CTL_REMOVE, number_) == 0 || errno != EBUSY;
    ::flock(control_.get(), LOCK_UN);
    return gone;
  };
  wall_clock().wait_uninterrupted(removed, std::chrono::seconds(10));
}

std::filesystem::path LoopDisk::path() const { return fmt::format("/dev/loop{}", number_); }

std::string LoopDisk::get(const std::string& name) const {
  return std::string(trim(read_file(sysfs_file(number_, name))));
}

bool LoopDisk::try_set(const std::string& name, const std::string& value) const {
  const Fd file(::open(sysfs_file(number_, name).c_str(), O_WRONLY | O_CLOEXEC));
  return file && write_all(file.get(), value) == 0;
}

void LoopDisk::set(const std::string& name, const std::string& value) const {
  if (try_set(name, value)) return;
  throw Error("cannot set {} to {}: {}", sysfs_file(number_, name).string(), value,
              errno_text(errno));
}

}  // namespace orderfs::lab
