// data.from: somebody's own cluster, in place of a new one.
#pragma once

#include "lab/experiment/read_spec.h"

namespace orderfs::lab {

// Returns false if the key is not given. Otherwise it looks the cluster over, and describes it in
// `data`. Throws UsageError.
bool read_source(Keys& keys, NamedFiles& files, DataSpec& data);

// Throws UsageError if a server is running in `cluster`.
void refuse_running(const std::filesystem::path& cluster);

// Throws UsageError if `place`, which `option` names, is in the source, its WAL or its tablespaces.
void refuse_place_in_source(const DataSpec& data, const std::filesystem::path& place,
                            const char* option);

}  // namespace orderfs::lab
