// Table and index names for a trace's paths. A trace holds no file content, so they come from a
// names file beside it: kNamesHeading, then the output of kNamesQuery under psql -At, which is a
// line "PATH NAME" for each relation. The heading may be left out.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "postgres/paths.h"

namespace orderfs::postgres {

inline constexpr std::string_view kNamesHeading = "# orderfs names 1\n";
inline constexpr std::string_view kNamesQuery =
    "SELECT pg_relation_filepath(oid) || ' ' || translate(oid::regclass::text, E'\\n', ' ') "
    "FROM pg_class WHERE pg_relation_filepath(oid) IS NOT NULL";

// TRACE.names
std::filesystem::path names_file_of(const std::filesystem::path& trace);

class RelationNames {
 public:
  RelationNames() = default;
  // Throws Error for a missing, malformed or newer file.
  explicit RelationNames(const std::filesystem::path& file);
  // No names if the trace has no names file.
  static RelationNames beside(const std::filesystem::path& trace);

  // "pgbench_accounts"; empty if unknown.
  std::string_view find(RelationId relation) const;
  // "pgbench_accounts (fsm, segment 2)" for a known relation's file, and else the path itself.
  std::string describe(std::string_view path) const;

 private:
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> names_;  // by database, filenode
};

}  // namespace orderfs::postgres
