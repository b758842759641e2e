#include "postgres/data_directory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <fstream>
#include <string>

#include "base/processes.h"

namespace orderfs::postgres {
namespace {

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_symlink(ignored) || entry->is_directory(ignored))
      entries.push_back(entry->path());
  }
  return entries;
}

std::vector<std::filesystem::path> possible_clusters(const std::filesystem::path& top,
                                                     int depth = 2) {
  std::vector<std::filesystem::path> found{top};
  std::error_code ignored;
  if (depth == 0 || std::filesystem::exists(top / "global/pg_control", ignored)) return found;
  for (const std::filesystem::path& entry : entries_of(top)) {
    if (std::filesystem::is_symlink(entry, ignored)) continue;
    const auto below = possible_clusters(entry, depth - 1);
    found.insert(found.end(), below.begin(), below.end());
  }
  return found;
}

// The device and inode. It asks no FUSE daemon, so a stuck mount under another server holds nobody.
std::optional<std::array<std::uint64_t, 3>> identity_of(const std::filesystem::path& path) {
  struct statx status {};
  if (::statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_INO, &status) != 0) return {};
  return {{status.stx_dev_major, status.stx_dev_minor, status.stx_ino}};
}

// A lock file outlives a crash, and its pid may then be anybody's. What marks a server's processes,
// in a container too, is that they work in the data directory.
pid_t server_process_in(const std::filesystem::path& directory) {
  const std::filesystem::path lock_file = directory / "postmaster.pid";
  struct stat lock {};
  if (::stat(lock_file.c_str(), &lock) != 0 || !S_ISREG(lock.st_mode)) return 0;
  pid_t written = 0;
  std::ifstream(lock_file) >> written;

  pid_t found = 0;
  for (const ListedProcess& process : list_processes()) {
    const bool named = written == process.pid || written == -process.pid;  // single-user mode
    const bool postgres = process.name == "postgres" || process.name == "postmaster";
    if (process.zombie || !(named || postgres)) continue;
    const std::filesystem::path proc = "/proc/" + std::to_string(process.pid);
    struct stat owner {};
    const bool owns_lock = ::stat(proc.c_str(), &owner) == 0 && owner.st_uid == lock.st_uid;
    if (!postgres && (!owns_lock || owner.st_uid == 0)) continue;
    const auto works_in = identity_of(proc / "cwd");
    const bool hidden = !works_in;
    const bool inside = !hidden && works_in == identity_of(directory);
    // Where the working directory is hidden from us, the server's own rule decides.
    if (named && (inside || (hidden && owns_lock))) return process.pid;
    if (inside && found == 0) found = process.pid;
  }
  return found;
}

}  // namespace

std::optional<RunningServer> running_server(const std::filesystem::path& top) {
  for (const std::filesystem::path& directory : possible_clusters(top)) {
    if (const pid_t pid = server_process_in(directory)) return RunningServer{directory, pid};
  }
  return std::nullopt;
}

std::vector<Symlink> symlinked_storage(const std::filesystem::path& top) {
  std::vector<Symlink> links;
  for (const std::filesystem::path& directory : possible_clusters(top)) {
    std::vector<std::filesystem::path> candidates = entries_of(directory / "pg_tblspc");
    candidates.push_back(directory / "pg_wal");
    for (const std::filesystem::path& path : candidates) {
      std::error_code not_a_link;
      const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
      if (!not_a_link) links.push_back({path.lexically_relative(top), target});
    }
  }
  return links;
}

}  // namespace orderfs::postgres
