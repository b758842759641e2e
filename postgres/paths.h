// What a path is to PostgreSQL. Only a path's end matters, so the data directory may be the mount
// or any directory inside it.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/units.h"

namespace orderfs::postgres {

inline constexpr Bytes kBlockSize = 8 * kKiB;

enum class FileKind : std::uint8_t {
  other,
  relation,  // a segment of a fork of a table or an index
  wal,       // a segment, or one that is being prepared
  slru,      // a segment of pg_xact, pg_multixact or pg_commit_ts
  control,   // global/pg_control
  scratch,   // the server needs none of it after a crash: temporary files, pg_subtrans, pid files
  snapshots_directory,  // pg_logical/snapshots
  wal_directory,
};

enum class Fork : std::uint8_t { main, fsm, vm, init };

struct RelationId {
  std::uint32_t database = 0;  // 0: a shared catalog
  std::uint32_t filenode = 0;
  std::uint32_t tablespace = 0;  // 0: the default or the global one, or not in the path
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 sees a 0 in the generated comparison
  friend auto operator<=>(const RelationId&, const RelationId&) = default;
};

struct PathInfo {
  FileKind kind = FileKind::other;
  // For a relation:
  Fork fork = Fork::main;
  std::uint32_t segment = 0;
  RelationId relation;
};

PathInfo classify(std::string_view path);

std::string_view kind_name(FileKind kind);
std::string_view fork_name(Fork fork);

}  // namespace orderfs::postgres
