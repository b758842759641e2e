#include "lab/stack/real_stack.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "lab/server/cluster_copy.h"
#include "lab/spec/server_settings.h"
#include "lab/stack/linux_settings.h"

namespace orderfs::lab {
namespace {

// EXT4_IOC_SHUTDOWN and XFS_IOC_GOINGDOWN, with their flag for writing nothing more.
constexpr unsigned long kShutDownFilesystem = _IOR('X', 125, std::uint32_t);
constexpr std::uint32_t kWriteNothing = 2;

std::string mkfs_for(Stack stack) { return fmt::format("/sbin/mkfs.{}", word_for(stack)); }

// Makes a sparse file that holds an empty filesystem.
void make_image(const RunSpec& spec, const std::filesystem::path& image) {
  const Bytes size = 3 * (spec.data.approximate_size + max_wal_size(spec.server)) + kGiB;
  std::filesystem::create_directories(image.parent_path());
  write_file(image, "");
  std::filesystem::resize_file(image, size / kMiB * kMiB);
  Launch mkfs{{mkfs_for(spec.stack), "-q"}};
  if (spec.stack == Stack::xfs) {
    mkfs.argv.insert(mkfs.argv.end(), {"-s", "size=4096"});
  } else {
    // Otherwise the kernel would fill in the tables during the run.
    mkfs.argv.insert(mkfs.argv.end(),
                     {"-b", "4096", "-m", "0", "-J", "size=64", "-E", "lazy_itable_init=0"});
  }
  mkfs.argv.push_back(image);
  capture(mkfs, spec.measure.step_limit);
}

// A route's image lies in the directory that the route holds, and so on its device.
std::filesystem::path directory_of(const scheduler::Route& route) {
  return split_list(route.paths).front();
}

constexpr const char* kImageName = "image";

// Returns the directory that holds them.
std::filesystem::path make_images(const RunSpec& spec, const RunDirectory& directory) {
  make_image(spec, directory.data() / kImageName);
  for (const scheduler::Route& route : spec.machine.routes) {
    make_image(spec, directory.data() / directory_of(route) / kImageName);
  }
  return directory.data();
}

RunSpec passing_through(RunSpec spec) {
  spec.machine = machine_beneath(spec.machine);
  spec.machine.policy = scheduler::PolicyKind::passthrough;
  return spec;
}

void for_each_file(const std::filesystem::path& top, const std::function<int(int)>& step) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(top)) {
    if (!std::filesystem::is_regular_file(entry.symlink_status())) continue;
    throw_if_interrupted();
    const Fd file(::open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || step(file.get()) != 0) {
      throw Error("cannot write out or read {}: {}", entry.path().string(), errno_text(errno));
    }
  }
}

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

RealStack::RealStack(const RunSpec& spec, const std::filesystem::path& cluster,
                     const RunDirectory& directory, const std::filesystem::path& folder)
    : limit_(spec.measure.step_limit),
      top_(directory.real_filesystem()),
      mount_(passing_through(spec), make_images(spec, directory), directory.mountpoint(),
             folder / "", wall_clock()) {
  filesystems_.emplace_back(spec, spec.machine, directory.mountpoint() / kImageName, top_);
  for (const scheduler::Route& route : spec.machine.routes) {
    filesystems_.emplace_back(spec, route.storage,
                              directory.mountpoint() / directory_of(route) / kImageName,
                              data() / directory_of(route));
  }
  copy_every_block(cluster, data(), limit_);
  settle();
  if (spec.machine.cache.size == 0) fill_page_cache();
  mount_.set_policy(machine_beneath(spec.machine).policy, limit_);
}

void RealStack::settle() {
  mount_.set_policy(scheduler::PolicyKind::passthrough, limit_);
  // In a process of its own, which can be given a limit.
  for (const RealFilesystem& filesystem : filesystems_) {
    capture({{"sync", "--file-system", filesystem.mountpoint()}}, limit_);
  }
  for_each_file(data(), [](int file) { return ::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED); });
}

// As in the model, whose unlimited cache never misses. Linux dirties and writes whole folios, and
// readahead would make large ones. A server's scattered reads leave small ones, and so does this.
void RealStack::fill_page_cache() const {
  std::vector<char> buffer(kMiB);
  for_each_file(data(), [&](int file) {
    ::posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
    ssize_t got = 0;
    do {
      got = ::read(file, buffer.data(), buffer.size());
    } while (got > 0);
    return static_cast<int>(got);
  });
}

void RealStack::finish() {
  filesystems_.unmount();
  mount_.unmount(limit_);
}

}  // namespace orderfs::lab
