// Finds the files that a user's script reads, by the names in its text. It may find too many, such
// as a script's own output, and that is harmless (lab/run/identity.h).
#pragma once

#include <string>

#include "lab/inputs/named_files.h"

namespace orderfs::lab {

// Mentions the files that a word of a command names, and those that they name in turn.
void mention_word(const std::string& word, NamedFiles& files);

// Notes the files that SQL names by an absolute path in quotes, for the server to read.
void mention_quoted_paths(std::string_view sql, NamedFiles& files);

// Whether a file can only be a program, and so no run writes it.
bool is_program(const std::filesystem::path& path);

// `script`, made to run in `folder`, which is relative to the experiment. Its lines keep their
// numbers. The files that it reads by \copy, \i and \ir are mentioned to `files`.
std::string script_in(const std::filesystem::path& folder, const std::string& script,
                      NamedFiles& files);

// What script_in() was given.
std::string_view as_written(std::string_view script);

}  // namespace orderfs::lab
