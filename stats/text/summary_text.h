// A Summary as text for people (docs/guide/statistics.md). Users' text in it is made printable.
#pragma once

#include <string>

#include "stats/analysis/summary.h"

namespace orderfs::stats {

// At most 100 columns wide.
std::string to_text(const Summary& summary);

// The files that each server's last finished checkpoint left unsynced. Empty if there are none.
std::string unsynced_text(const Summary& summary);

}  // namespace orderfs::stats
