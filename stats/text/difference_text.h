// A Difference as text for people (docs/guide/statistics.md).
#pragma once

#include <string>

#include "stats/analysis/difference.h"

namespace orderfs::stats {

// At most 100 columns wide.
std::string to_text(const Difference& difference);

}  // namespace orderfs::stats
