// The [workload] table, or one [workload.NAME] table for each group of clients.
#pragma once

#include "lab/experiment/read_spec.h"

namespace orderfs::lab {

// `spec` has its shrink factors and its data. Throws UsageError.
std::vector<ClientGroup> read_workload(Keys& keys, NamedFiles& files, const RunSpec& spec);

}  // namespace orderfs::lab
