#include "lab/server/cluster_copy.h"

#include <unistd.h>

#include "lab/host/process.h"

namespace orderfs::lab {
namespace {

// It holds a directory CLUSTER.PID for each copy that has been handed on.
std::filesystem::path spent_copies(const std::filesystem::path& cluster) {
  return cluster.parent_path() / "spent";
}

void remove_changed(const std::filesystem::path& cluster, const std::filesystem::path& copy) {
  for (const auto& entry : std::filesystem::directory_iterator(copy)) {
    const std::filesystem::directory_entry original(cluster / entry.path().filename());
    const auto type = entry.symlink_status().type();
    const bool same_type = type == original.symlink_status().type();
    if (same_type && type == std::filesystem::file_type::directory) {
      remove_changed(original, entry);
    } else if (!same_type || type != std::filesystem::file_type::regular ||
               entry.last_write_time() != original.last_write_time() ||
               entry.file_size() != original.file_size()) {
      std::filesystem::remove_all(entry);
    }
  }
}

}  // namespace

void copy_every_block(const std::filesystem::path& cluster, const std::filesystem::path& copy,
                      Duration limit) {
  capture({{"cp", "--archive", "--no-target-directory", "--reflink=never", "--sparse=never",
            cluster, copy}},
          limit);
}

// Those of other clusters are removed, so there are never more copies than runs at a time.
void copy_lightly(const std::filesystem::path& cluster, const std::filesystem::path& copy,
                  Duration limit) {
  std::error_code taken;  // by another run
  for (const auto& spent : std::filesystem::directory_iterator(spent_copies(cluster), taken)) {
    std::filesystem::rename(spent, copy, taken);
    if (!taken && spent.path().stem() == cluster.filename()) break;
    std::filesystem::remove_all(copy);
  }
  capture(
      {{"cp", "--archive", "--no-target-directory", "--reflink=auto", "--update", cluster, copy}},
      limit);
}

void hand_on(const std::filesystem::path& cluster, const std::filesystem::path& copy) {
  remove_changed(cluster, copy);
  std::filesystem::create_directory(spent_copies(cluster));
  std::filesystem::rename(
      copy, spent_copies(cluster) / fmt::format("{}.{}", cluster.filename().string(), ::getpid()));
}

}  // namespace orderfs::lab
