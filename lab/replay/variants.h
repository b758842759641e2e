// From `orderfs replay`'s options, whose values may be lists, to the replays that they ask for.
#pragma once

#include <string>
#include <vector>

#include "lab/replay/replay.h"

namespace orderfs::lab {

// Every combination, the last list varying fastest. Each is named after the values that vary.
// Throws UsageError.
std::vector<ReplayVariant> replay_variants(const std::string& profiles,
                                           const std::vector<std::string>& assignments,
                                           const std::string& what_ifs);

// "out.trace" and the variant "policy=noop" give "out-policy=noop.trace".
std::filesystem::path variant_path(const std::filesystem::path& output,
                                   const ReplayVariant& variant);

}  // namespace orderfs::lab
