// A run's own copy of a cluster. These throw Error and Interrupted.
#pragma once

#include <filesystem>

#include "base/units.h"

namespace orderfs::lab {

// For a real disk, on which a shared or missing block would make the first write to each page
// another kind of write. `copy` must be missing or empty.
void copy_every_block(const std::filesystem::path& cluster, const std::filesystem::path& copy,
                      Duration limit);

// For a modelled one. It keeps holes, shares blocks where the host can, and takes over the files
// that an earlier run has handed on. `copy` must be missing.
void copy_lightly(const std::filesystem::path& cluster, const std::filesystem::path& copy,
                  Duration limit);

// Takes `copy` away, and keeps those of its files that are still the cluster's for the next run.
void hand_on(const std::filesystem::path& cluster, const std::filesystem::path& copy);

}  // namespace orderfs::lab
