// The files of somebody's stopped cluster or plain base backup, for a copy that stands alone.
// Nothing here writes. Functions throw Error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/units.h"

namespace orderfs::postgres {

struct ClusterFile {
  std::filesystem::path path;  // relative to the cluster, and through any link
  bool directory = false;
  Bytes size = 0;
  std::int64_t changed_ns = 0;

  bool operator==(const ClusterFile&) const = default;
};

// "15". Says what `cluster` is instead, if it is none.
std::string major_version_of(const std::filesystem::path& cluster);

// Its identifier and its last checkpoint, in words. They change whenever a server has run in it.
std::string state_of_cluster(const std::filesystem::path& cluster);

// Sorted, so that a directory comes before its content. Links are followed, so a copy has its WAL
// and its tablespaces inside itself. It leaves out all that ties a cluster to its surroundings:
// configuration, signal files, replication slots, the map of tablespaces, and logs.
std::vector<ClusterFile> files_to_copy(const std::filesystem::path& cluster);

// Whether `file` is a segment of the WAL.
bool is_wal_segment(const ClusterFile& file);

// Whether the WAL makes a tablespace at or after `start`. Replaying that record would write to the
// place that it names, whatever the cluster's links say.
bool wal_creates_tablespace(const std::filesystem::path& cluster, std::uint64_t start);

// The rest of the line that starts with `label`, as in backup_label and pg_controldata's output.
std::string labelled_value(std::string_view text, std::string_view label);

// The position that `text` starts with, such as "0/2000028".
std::uint64_t parse_wal_position(const std::string& text);

}  // namespace orderfs::postgres
