// The statistics as text for people (docs/reference/statistics.md). Users' text in it is made
// printable.
#pragma once

#include <string>

#include "stats/analysis/difference.h"

namespace orderfs::stats {

// At most 100 columns wide.
std::string to_text(const Summary& summary);
std::string to_text(const Difference& difference);

// The files that each server's last finished checkpoint left unsynced. Empty if there are none.
std::string unsynced_text(const Summary& summary);

}  // namespace orderfs::stats
