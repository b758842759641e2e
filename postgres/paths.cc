#include "postgres/paths.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"

namespace orderfs::postgres {
namespace {

constexpr std::array<std::string_view, 4> kForkNames{"main", "fsm", "vm", "init"};

// The last four components, the file's own name first; empty where the path has fewer.
std::array<std::string_view, 4> last_components(std::string_view path) {
  std::array<std::string_view, 4> components;
  for (std::string_view& component : components) {
    const std::size_t slash = path.rfind('/');
    const bool last = slash == std::string_view::npos;
    component = last ? path : path.substr(slash + 1);
    path = path.substr(0, last ? 0 : slash);
  }
  return components;
}

bool is_hex(std::string_view name, std::size_t shortest, std::size_t longest) {
  return name.size() >= shortest && name.size() <= longest &&
         name.find_first_not_of("0123456789ABCDEF") == std::string_view::npos;
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// A promoted standby renames its last segment to NAME.partial, and a segment that is restored from
// the archive arrives as RECOVERYXLOG.
bool is_wal_segment(std::string_view name) {
  if (name.ends_with(".partial")) name = name.substr(0, name.rfind('.'));
  return is_hex(name, 24, 24) || name.starts_with("xlogtemp.") || name == "RECOVERYXLOG";
}

// FILENODE[_FORK][.SEGMENT]
PathInfo classify_in_database(std::string_view name, RelationId relation) {
  const bool temporary =
      name.size() > 1 && name[0] == 't' && number_in<std::uint32_t>(name.substr(1, 1));
  if (temporary || name.starts_with("pg_internal.init")) return {FileKind::scratch};

  PathInfo info{.kind = FileKind::relation, .relation = relation};
  if (const std::size_t dot = name.find('.'); dot != std::string_view::npos) {
    const std::optional<std::uint32_t> segment = number_in<std::uint32_t>(name.substr(dot + 1));
    if (!segment) return {};
    info.segment = *segment;
    name = name.substr(0, dot);
  }
  if (const std::size_t mark = name.find('_'); mark != std::string_view::npos) {
    const auto* fork = std::find(kForkNames.begin() + 1, kForkNames.end(), name.substr(mark + 1));
    if (fork == kForkNames.end()) return {};
    info.fork = static_cast<Fork>(fork - kForkNames.begin());
    name = name.substr(0, mark);
  }
  const std::optional<std::uint32_t> filenode = number_in<std::uint32_t>(name);
  if (!filenode) return {};
  info.relation.filenode = *filenode;
  return info;
}

}  // namespace

PathInfo classify(std::string_view path) {
  const auto [name, parent, grandparent, above] = last_components(path);
  const auto at_home = [path](PathInfo info, std::string_view first_below_home) {
    info.home_length = first_below_home.data() - path.data();
    return info;
  };
  // By name alone: initdb --waldir puts the segments in a directory of the user's naming.
  if (is_wal_segment(name)) return {FileKind::wal};
  if (parent == "global") {
    return at_home(
        name == "pg_control" ? PathInfo{FileKind::control} : classify_in_database(name, {}),
        parent);
  }
  if (const auto database = number_in<std::uint32_t>(parent)) {
    if (grandparent == "base") return at_home(classify_in_database(name, {*database}), grandparent);
    if (grandparent.starts_with("PG_")) {
      PathInfo info =
          classify_in_database(name, {*database, 0, number_in<std::uint32_t>(above).value_or(0)});
      info.in_tablespace = true;
      return at_home(info, parent);
    }
  }
  if (is_one_of(name, {"pg_wal", "pg_subtrans"})) return {FileKind::swept_directory};
  if (parent == "pg_logical" && name == "snapshots") {
    return at_home({FileKind::snapshots_directory}, parent);
  }
  if (is_hex(name, 4, 15)) {
    if (is_one_of(parent, {"pg_xact", "pg_commit_ts"})) return at_home({FileKind::slru}, parent);
    if (grandparent == "pg_multixact") return at_home({FileKind::slru}, grandparent);
  }
  if (is_one_of(parent, {"pg_subtrans", "pg_notify", "pg_serial", "pg_snapshots", "pg_dynshmem",
                         "pg_stat", "pg_stat_tmp"}) ||
      is_one_of(name, {"postmaster.pid", "postmaster.opts", "current_logfiles"}) ||
      parent.starts_with("pgsql_tmp") || name.starts_with(".s.PGSQL.")) {
    return {FileKind::scratch};
  }
  return {};
}

std::string_view kind_name(FileKind kind) {
  constexpr std::array<std::string_view, 8> kNames{"other",   "relation", "wal",       "slru",
                                                   "control", "scratch",  "directory", "directory"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::string_view fork_name(Fork fork) { return kForkNames[static_cast<std::size_t>(fork)]; }

}  // namespace orderfs::postgres
