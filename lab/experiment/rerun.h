// What a results folder keeps so that it can be run again, wherever it has been moved: the
// experiment's text, the command line's changes to it, and copies of the files that it names.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lab/experiment/plan.h"
#include "lab/inputs/named_files.h"

namespace orderfs::lab {

// Puts the keys, the files and the recipe into the plan's outline.
void record_recipe(const Definition& definition, const NamedFiles& files, Plan& plan);

// Fills `copies` with the files of an outline, as far as it lacks them, or else `anew`. Throws
// Error.
void keep_named_files(const stats::Results& outline, const std::filesystem::path& copies,
                      bool anew);

// The experiment that a results folder ran, given the folder or its unedited experiment.toml.
// Nothing for any other file. Throws UsageError if it cannot be repeated faithfully.
std::optional<Definition> load_rerun(const std::filesystem::path& path);

}  // namespace orderfs::lab
