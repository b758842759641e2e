// What a data directory shows of its server. Both look at `top` and two levels below it, so that
// they also work for a directory that holds a cluster beside its WAL and tablespaces.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <vector>

namespace orderfs::postgres {

struct RunningServer {
  std::filesystem::path directory;
  pid_t pid = 0;
};
std::optional<RunningServer> running_server(const std::filesystem::path& top);

// pg_wal and the tablespaces, where they are symlinks.
struct Symlink {
  std::filesystem::path path;  // relative to `top`
  std::filesystem::path target;
};
std::vector<Symlink> symlinked_storage(const std::filesystem::path& top);

}  // namespace orderfs::postgres
