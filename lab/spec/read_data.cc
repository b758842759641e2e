// The cluster that runs start from: generated tables, or a copy of somebody's own.
#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "lab/spec/readers.h"
#include "lab/spec/server_settings.h"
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

// Large tables, such as the accounts, shrink. Small ones whose rows clients wait for, such as the
// branches, keep their size, since fewer rows would mean more lock waits.
void size_tables(Keys& keys, DataSpec& data) {
  const double factor = data.shrink;
  const auto shrunk = [&](double rows, std::int64_t least) {
    const std::int64_t count = std::llround(rows / factor);
    if (count < least) keys.reject("shrink.size", "leaves too few rows; use a smaller factor");
    return count;
  };
  data.variables["scale"] = data.scale;
  if (data.kind == DataKind::pgbench) {
    constexpr double kHeapBytesPerAccount = 8192.0 / 61;
    constexpr double kIndexBytesPerAccount = 22.5;
    const double accounts = 100'000.0 * data.scale;
    data.variables["fillfactor"] = data.fillfactor;
    data.variables["accounts"] = shrunk(accounts, 1000);
    data.variables["tellers"] = data.shrunken() ? data.scale : 10 * data.scale;
    // Expiry, fsync and the sync pause act per file, so there are as many as the table and its
    // index have segments at full size. A partition brings two.
    const double segments = std::ceil(accounts * kHeapBytesPerAccount / kGiB) +
                            std::ceil(accounts * kIndexBytesPerAccount / kGiB);
    data.variables["partitions"] = data.shrunken() ? std::llround(segments / 2) : 1;
    data.approximate_size =
        std::llround(accounts / factor * (kHeapBytesPerAccount + kIndexBytesPerAccount));
  } else if (data.kind == DataKind::order_entry) {
    constexpr double kBytesPerWarehouse = 90.0 * kMiB;
    data.variables["items"] = shrunk(100'000, 100);
    data.variables["customers"] = shrunk(3000, 10);
    data.approximate_size = std::llround(data.scale * kBytesPerWarehouse / factor);
  }
}

// Each segment costs a sync, a rename and a seek, which a slowed device makes dear. So segments
// stay as large as they can while the distance between checkpoints, in whole segments, is right to
// 2%.
Bytes shrunken_wal_segment(const ServerSettings& server) {
  constexpr Bytes kFewestSegments = 100;
  const Bytes most = std::min(max_wal_size(server) / kFewestSegments, min_wal_size(server) / 2);
  return std::clamp(std::bit_floor(most), kMiB, 16 * kMiB);
}

void read_source(Keys& keys, NamedFiles& files, DataSpec& data) {
  if (data.database.empty()) keys.reject("data.database", "names no database");
  if (data.shrunken()) keys.reject("shrink.size", "cannot shrink the tables of data.from");
  if (data.kind == DataKind::order_entry) keys.reject("data.kind", "cannot go with data.from");
  keys.reject_any({"data.checksums", "data.fillfactor"},
                  "cannot be changed in the cluster of data.from");
  data.from = files.locate(keys.text("data.from"));
  try {
    if (!files.sources.contains(data.from)) files.sources[data.from] = measure_source(data.from);
  } catch (const std::exception& error) {
    keys.reject("data.from", fmt::format("cannot be used: {}", error.what()));
  }
  data.kind = DataKind::none;
  data.approximate_size = files.sources[data.from].total;
  const Bytes segment = files.sources[data.from].wal_segment;
  if (std::exchange(data.wal_segment, segment) != segment) {
    keys.reject_any({"data.wal_segment_size"},
                    fmt::format("is {} in the cluster of data.from", exact_size(segment)));
  }
  if (keys.find("data.scale") != nullptr) data.variables["scale"] = data.scale;
}

void size_wal(Keys& keys, const ServerSettings& server, DataSpec& data) {
  if (data.shrunken() && keys.find("data.wal_segment_size") == nullptr) {
    data.wal_segment = shrunken_wal_segment(server);
  }
  if (!std::has_single_bit(data.wal_segment) || data.wal_segment < kMiB ||
      data.wal_segment > kGiB) {
    keys.reject("data.wal_segment_size", "must be a power of two from 1MB to 1GB");
  }
  const char* too_small = "must hold two WAL segments; see data.wal_segment_size";
  if (max_wal_size(server) < 2 * data.wal_segment) keys.reject("server.max_wal_size", too_small);
  if (server.contains("min_wal_size") && min_wal_size(server) < 2 * data.wal_segment) {
    keys.reject("server.min_wal_size", too_small);
  }
  data.wal_reserve = data.reserve_wal ? max_wal_size(server) : 0;
}

}  // namespace

void read_data(Keys& keys, NamedFiles& files, RunSpec& spec) {
  DataSpec& data = spec.data;
  data.shrink = spec.shrink.size;
  if (keys.text("data.from").empty()) {
    if (data.database != DataSpec().database) keys.reject("data.database", "needs data.from");
    if (data.kind != DataKind::pgbench)
      keys.reject_any({"data.fillfactor"}, "is for pgbench's tables");
    size_tables(keys, data);
  } else {
    read_source(keys, files, data);
  }
  size_wal(keys, spec.server, data);
  data.setup = read_sql(keys, "data.setup", files);
  data.setup_command = read_command(keys, "data.setup_command", "data.setup_command", files);
  if (!data.from.empty() || !data.setup.empty() || data.setup_command) {
    data.libraries = library_settings(spec.server);
  }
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
