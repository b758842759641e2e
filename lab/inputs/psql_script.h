// Lets a psql script find its files wherever orderfs is started.
#pragma once

#include "lab/inputs/named_files.h"

namespace orderfs::lab {

// `script`, made to run in `folder`, which is relative to the experiment. Its lines keep their
// numbers. The files that it reads by \copy, \i and \ir are mentioned to `files`.
std::string script_in(const std::filesystem::path& folder, const std::string& script,
                      NamedFiles& files);

// What script_in() was given.
std::string_view as_written(std::string_view script);

}  // namespace orderfs::lab
