#include "lab/experiment/read_source.h"

#include <algorithm>

#include "base/error.h"
#include "postgres/cluster_files.h"
#include "postgres/data_directory.h"

namespace orderfs::lab {
namespace {

SourceSizes measure_source(const std::filesystem::path& cluster) {
  postgres::major_version_of(cluster);
  refuse_running(cluster);
  SourceSizes sizes;
  for (const postgres::ClusterFile& file : postgres::files_to_copy(cluster)) {
    sizes.total += file.size;
    if (postgres::is_wal_segment(file)) sizes.wal_segment = std::max(sizes.wal_segment, file.size);
  }
  if (sizes.wal_segment == 0) {
    throw Error("{} has no WAL; take the backup with --wal-method=stream, or put its WAL in pg_wal",
                cluster.string());
  }
  return sizes;
}

}  // namespace

bool read_source(Keys& keys, NamedFiles& files, DataSpec& data) {
  const std::string from = keys.text("data.from");
  data.database = keys.text("data.database", data.database);
  if (from.empty()) {
    if (data.database != DataSpec().database) keys.reject("data.database", "needs data.from");
    return false;
  }
  if (data.database.empty()) keys.reject("data.database", "names no database");
  if (data.shrunken) keys.reject("shrink.size", "cannot shrink the tables of data.from");
  if (data.kind == DataKind::order_entry) keys.reject("data.kind", "cannot go with data.from");
  for (const char* key : {"data.checksums", "data.fillfactor"}) {
    if (keys.find(key) != nullptr)
      keys.reject(key, "cannot be changed in the cluster of data.from");
  }
  data.from = files.locate(from);
  try {
    if (!files.sources.contains(data.from)) files.sources[data.from] = measure_source(data.from);
  } catch (const std::exception& error) {
    keys.reject("data.from", fmt::format("cannot be used: {}", error.what()));
  }
  data.kind = DataKind::none;
  data.approximate_size = files.sources[data.from].total;
  data.wal_segment = files.sources[data.from].wal_segment;
  if (keys.size("data.wal_segment_size", data.wal_segment) != data.wal_segment) {
    keys.reject("data.wal_segment_size",
                fmt::format("is {} in the cluster of data.from", exact_size(data.wal_segment)));
  }
  if (keys.find("data.scale") != nullptr) data.variables["scale"] = data.scale;
  return true;
}

void refuse_running(const std::filesystem::path& cluster) {
  if (const auto server = postgres::running_server(cluster)) {
    throw UsageError("a server (pid {}) is running in {}; stop it, or use a pg_basebackup of it",
                     server->pid, cluster.string());
  }
}

void refuse_place_in_source(const DataSpec& data, const std::filesystem::path& place,
                            const char* option) {
  if (data.from.empty()) return;
  std::vector<std::filesystem::path> parts{data.from};
  for (const postgres::Symlink& link : postgres::symlinked_storage(data.from)) {
    parts.push_back(data.from / link.path);
  }
  std::error_code ignored;
  auto inner = std::filesystem::weakly_canonical(std::filesystem::absolute(place), ignored);
  for (; inner.has_relative_path(); inner = inner.parent_path()) {
    for (const std::filesystem::path& part : parts) {
      if (!std::filesystem::equivalent(inner, part, ignored)) continue;
      throw UsageError("{} is inside {}, which data.from promises not to write; give another {}",
                       place.string(), part.string(), option);
    }
  }
}

}  // namespace orderfs::lab
