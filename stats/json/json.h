// The statistics as JSON for programs (docs/reference/statistics.md).
#pragma once

#include <string>

#include "stats/analysis/difference.h"
#include "stats/explain/explain.h"

namespace orderfs::stats {

class JsonObject;

// Each is one object, and a newline.
std::string to_json(const Summary& summary, const Explanation& explanation = {});
std::string to_json(const Difference& difference);

JsonObject episode_json(const Episode& episode);
JsonObject explanation_json(const Explained& explained, const std::string& test_command);

// An array of the files that each server's last finished checkpoint left unsynced.
std::string unsynced_json(const Summary& summary);

}  // namespace orderfs::stats
