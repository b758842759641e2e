#include "postgres/data_directory.h"

#include <cerrno>
#include <csignal>
#include <fstream>
#include <string>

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

// A killed server stays a zombie until its parent notices.
bool process_runs(pid_t pid) {
  if (::kill(pid, 0) != 0 && errno == ESRCH) return false;
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), status);
  return status.find(") Z ") == std::string::npos;
}

}  // namespace

std::optional<RunningServer> running_server(const std::filesystem::path& top) {
  for (const std::filesystem::path& directory : possible_clusters(top)) {
    pid_t pid = 0;
    std::ifstream(directory / "postmaster.pid") >> pid;
    pid = std::abs(pid);  // single-user mode writes it negated
    if (pid != 0 && process_runs(pid)) return RunningServer{directory, pid};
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
