// The order in which states are tried. There are far too many, and the time may end at any point,
// so the plainest come first, and those at a cut that is unlike the others.
//
// The cuts are before each sync, on both sides of each line, and at the end. Each has a series of
// states at every Grain. All series advance together, the slower the more alike cuts precede theirs
// and the further they have come.
#pragma once

#include <optional>
#include <queue>

#include "lab/crash/model.h"

namespace orderfs::lab::crash {

// How much is lost or kept as one. A change of metadata stands alone at all but `whole`.
enum class Grain : std::uint8_t { whole, file, step, unit, random };

// Ordered by their first units.
std::vector<Units> groups_of(const History& history, const Units& units, Grain grain);

std::vector<Moment> cuts_in(const History& history);

class Search {
 public:
  explicit Search(const Model& model);

  // Equal states may come more than once.
  std::optional<State> next();

 private:
  struct Series {
    std::uint64_t cost = 0;  // of its next state
    std::uint32_t index = 0;
    Grain grain = Grain::whole;
    Moment to_end = 0;       // from its cut. A later cut can lose more
    std::uint32_t rank = 0;  // among the cuts that are alike

    auto operator<=>(const Series&) const = default;
  };

  void schedule(Series series);
  std::optional<State> state_of(const Series& series) const;

  const Model& model_;
  std::priority_queue<Series, std::vector<Series>, std::greater<>> queue_;
};

}  // namespace orderfs::lab::crash
