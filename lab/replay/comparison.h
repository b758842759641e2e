// Replays of one trace, side by side.
#pragma once

#include <span>
#include <string>

#include "lab/replay/replay.h"

namespace orderfs::lab {

// `results` is not empty.
std::string replay_table(std::span<const ReplayResult> results);
std::string replay_json(std::span<const ReplayResult> results);

}  // namespace orderfs::lab
