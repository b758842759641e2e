// A Summary as JSON for programs (docs/reference/statistics.md).
#pragma once

#include <string>

#include "stats/analysis/summary.h"

namespace orderfs::stats {

// One object, and a newline.
std::string to_json(const Summary& summary);

// An array of the files that each server's last finished checkpoint left unsynced.
std::string unsynced_json(const Summary& summary);

}  // namespace orderfs::stats
