// Makes the order and the spelling of the keys in one request or one file irrelevant.
#pragma once

#include "scheduler/settings/settings.h"

namespace orderfs::scheduler {

inline constexpr std::string_view kRoutePrefix = "route.";

// In lower case, with `device` for `device.kind`, `controller.mode` for `controller` and
// `machine.ram` for `ram`.
std::string canonical_key(std::string_view key);

// A volume is sold with one figure for both directions. These are the keys that `device.iops` or
// `device.throughput` stands for, behind whatever precedes it in `key`; none for any other key.
std::vector<std::string> both_directions(std::string_view key);

// The indices of `changes`, such that a change that sets other keys comes before those keys. Routes
// keep the order in which they are first named. Of a key that is repeated letter for letter, only
// the last is listed. Throws UsageError if two spellings of one key have different values.
std::vector<std::size_t> applying_order(std::span<const Assignment> changes);

}  // namespace orderfs::scheduler
