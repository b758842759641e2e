// Gives an experiment's keys their meaning, and shrinks them.
#pragma once

#include <span>

#include "base/embedded.h"
#include "lab/experiment/keys.h"
#include "lab/experiment/named_files.h"
#include "lab/experiment/spec.h"

namespace orderfs::lab {

// Throws UsageError, also for a key that means nothing.
RunSpec read_spec(Keys& keys, NamedFiles& files);

std::span<const EmbeddedFile> shipped_sql();
// A file of lab/sql.
std::string shipped_sql(std::string_view name);

// What RunSpec::pg_bin holds for a word that was typed in `directory`, which is absolute.
std::string server_choice(const std::string& pg_bin, const std::filesystem::path& directory);

}  // namespace orderfs::lab
