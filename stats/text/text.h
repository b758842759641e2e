// The statistics as text for people (docs/reference/statistics.md). Users' text in it is made
// printable.
#pragma once

#include <string>

#include "stats/analysis/difference.h"
#include "stats/explain/explain.h"

namespace orderfs::stats {

// At most 100 columns wide.
std::string to_text(const Summary& summary, const Explanation& explanation = {});
std::string to_text(const Difference& difference);
// `test_command` tries the first piece of advice, and may be empty. It is never wrapped.
std::string explanation_text(const Explained& explained, const std::string& test_command);

// The files that each server's last finished checkpoint left unsynced. Empty if there are none.
std::string unsynced_text(const Summary& summary);

}  // namespace orderfs::stats
