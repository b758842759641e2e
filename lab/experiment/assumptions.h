// The ranges of assume.KEY and search.KEY, and the values that are taken from them.
#pragma once

#include <functional>
#include <vector>

#include "lab/inputs/definition.h"
#include "lab/search/space.h"

namespace orderfs::lab {

// Two numbers are a range, and any other list is of words. Throws UsageError.
stats::Assumption read_assumption(const DefinedKey& key, std::string_view prefix = kAssumePrefix);

// Whether the experiment can be planned with this value for the key.
using Accepts = std::function<bool(const std::string& key, const std::string& value)>;

// A range becomes some dozens of round values, at equal factors if it is above 0.
Axis axis_of(const stats::Assumption& range, const Accepts& accepts);

// One machine for each repeat. The first has the middle of each range, and the first of each list.
// The later ones come in pairs, which lie at one distance on either side of the middle, so that no
// number of repeats leans to one end. The distances fill the range evenly, and are chosen to keep
// the keys independent of one another. More repeats never change the earlier ones.
std::vector<stats::Guesses> draw_machines(const std::vector<stats::Assumption>& assumptions,
                                          int repeats, std::uint64_t seed, const Accepts& accepts);

}  // namespace orderfs::lab
