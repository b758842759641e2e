// From the keys of one arm at one point to all that its runs need.
#pragma once

#include <span>

#include "base/embedded.h"
#include "lab/inputs/named_files.h"
#include "lab/spec/keys.h"
#include "lab/spec/spec.h"

namespace orderfs::lab {

// Throws UsageError.
RunSpec read_spec(Keys& keys, NamedFiles& files);

std::span<const EmbeddedFile> shipped_sql();
// A file of lab/sql.
std::string shipped_sql(std::string_view name);

// What RunSpec::pg_bin holds for a word that was typed in `directory`, which is absolute.
std::string server_choice(const std::string& pg_bin, const std::filesystem::path& directory);

// Not a setting of the server, although it stands among them.
inline constexpr const char* kIncludeKey = "server.include";

// Throws UsageError if a server is running in `cluster`.
void refuse_running(const std::filesystem::path& cluster);
// Throws UsageError if `place`, which `option` names, is in the source, its WAL or its tablespaces.
void refuse_place_in_source(const DataSpec& data, const std::filesystem::path& place,
                            const char* option);

// For --dry-run: the words as a shell would need them typed, or the start of the SQL.
std::string describe_task(const TaskSpec& task);
std::string describe_action(const ActionSpec& action);

}  // namespace orderfs::lab
