// The order in which states are tried. There are far too many, and the time may end at any point,
// so the plainest come first, and those at a cut that is unlike the others.
//
// The cuts are before each sync, on both sides of each line, and at the end. Each has a series of
// states at every Grain. All series advance together, the slower the more alike cuts precede theirs
// and the further they have come.
#pragma once

#include "lab/crash/model.h"

namespace orderfs::lab::crash {

// How much is lost or kept as one. A change of metadata stands alone at all but `whole`.
enum class Grain : std::uint8_t { whole, file, step, unit, random };

// Ordered by their first units.
std::vector<Units> groups_of(const History& history, const Units& units, Grain grain);

std::vector<Moment> cuts_in(const History& history);

// Each call of the result gives the next state. Equal states may come more than once.
std::function<std::optional<State>()> search(const Model& model);

}  // namespace orderfs::lab::crash
