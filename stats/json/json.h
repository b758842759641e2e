// The statistics as JSON for programs (docs/reference/statistics.md).
#pragma once

#include <string>

#include "stats/analysis/difference.h"

namespace orderfs::stats {

// Each is one object, and a newline.
std::string to_json(const Summary& summary);
std::string to_json(const Difference& difference);

// An array of the files that each server's last finished checkpoint left unsynced.
std::string unsynced_json(const Summary& summary);

}  // namespace orderfs::stats
