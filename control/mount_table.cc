#include "control/mount_table.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/escape.h"
#include "base/fd.h"
#include "base/processes.h"
#include "base/text.h"

namespace orderfs::control {
namespace {

// Returns the complaint, or nothing.
std::string try_unmount(const std::filesystem::path& mountpoint, bool lazy) {
  if (::geteuid() == 0)
    return ::umount2(mountpoint.c_str(), lazy ? MNT_DETACH : 0) == 0 ? "" : errno_text(errno);
  const Fd errors(::memfd_create("errors", MFD_CLOEXEC));
  const pid_t child = start_program({"fusermount3", lazy ? "-uz" : "-u", "--", mountpoint},
                                    [&] { return ::dup2(errors.get(), STDERR_FILENO) >= 0; });
  if (child < 0) return "cannot run fusermount3 (package fuse3): " + errno_text(-child);
  int status = 0;
  ::waitpid(child, &status, 0);
  if (status == 0) return "";
  const std::string said(trim(read_file(path_of_descriptor(errors.get()))));
  return said.empty() ? "fusermount3 failed" : said;
}

}  // namespace

std::filesystem::path resolve(const std::filesystem::path& path) {
  const Fd fd(::open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!fd) throw Error("cannot find {}: {}", path.native(), errno_text(errno));
  return std::filesystem::read_symlink(path_of_descriptor(fd.get()));
}

bool is_within(const std::filesystem::path& path, const std::filesystem::path& top) {
  return std::mismatch(top.begin(), top.end(), path.begin(), path.end()).first == top.end();
}

std::vector<std::filesystem::path> mountpoints() {
  FILE* table = ::setmntent("/proc/self/mounts", "re");
  if (table == nullptr) throw Error("cannot read /proc/self/mounts: {}", errno_text(errno));
  std::vector<std::filesystem::path> found;
  std::vector<char> line(64 * kKiB);
  mntent entry{};
  while (::getmntent_r(table, &entry, line.data(), static_cast<int>(line.size())) != nullptr) {
    const std::string_view type = entry.mnt_type;
    if (type == "fuse.orderfs" || type == "fuseblk.orderfs") found.emplace_back(entry.mnt_dir);
  }
  ::endmntent(table);
  return found;
}

void remove_mount(const std::filesystem::path& mountpoint, bool lazy) {
  // A server that has just stopped may take a moment to close its files.
  constexpr int kAttempts = 20;
  for (int attempt = 1;; ++attempt) {
    const std::string complaint = try_unmount(mountpoint, lazy);
    if (complaint.empty()) return;
    if (!complaint.ends_with(errno_text(EBUSY))) {
      throw Error("cannot unmount {}: {}", mountpoint.native(), complaint);
    }
    if (attempt == kAttempts) {
      throw Error("{} is busy and stays mounted; stop what uses it (fuser -vm {} lists that)",
                  mountpoint.native(), shell_path(mountpoint.native()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace orderfs::control
