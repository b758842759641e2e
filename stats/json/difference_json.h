// A Difference as JSON for programs (docs/reference/statistics.md).
#pragma once

#include <string>

#include "stats/analysis/difference.h"

namespace orderfs::stats {

// One object, and a newline.
std::string to_json(const Difference& difference);

}  // namespace orderfs::stats
