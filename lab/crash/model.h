// Which states a filesystem allows. A model says two things of each unit: which earlier units it
// cannot survive without, and from which cut on a sync has made it durable. Any set of units that
// obeys both may be lost.
//
// Each model allows all that the one before it does. docs/reference/crash-test.md has the rules.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>

#include "lab/crash/history.h"

namespace orderfs::lab::crash {

enum class Filesystem : std::uint8_t { journal, any_linux, posix };
inline constexpr std::array kFilesystemWords{"journal", "linux", "posix"};
inline const char* word_for(Filesystem model) {
  return kFilesystemWords.at(static_cast<int>(model));
}

using Units = std::vector<UnitId>;  // ascending

struct State {
  Moment cut = 0;
  Units lost;
};

// The fsyncs that are added to the history.
struct Cures {
  std::set<std::uint64_t> after_each;  // History::likeness() of steps that are synced at once
  Moment before = kNone;               // one more. The cut before this step precedes it too
  NodeId node = kNone;
};

class Model {
 public:
  Model(const History& history, Filesystem filesystem, const Cures& cures = {});

  const History& history() const { return history_; }
  Filesystem filesystem() const { return filesystem_; }
  const Cures& cures() const { return cures_; }
  // The first cut that cannot lose the unit, or kNone.
  Moment durable_from(UnitId unit) const { return durable_from_[unit]; }
  bool can_lose(UnitId unit, Moment cut) const {
    return history_.units[unit].step < cut && cut < durable_from_[unit];
  }
  // All that the cut can lose.
  Units unsynced(Moment cut) const;

  // Loses those of `units` that the cut can lose, and whatever cannot survive without them.
  State losing(Moment cut, Units units) const;
  // Loses all that it can, except `units` and whatever they cannot survive without.
  State keeping(Moment cut, const Units& units) const;

 private:
  struct Builder;

  const History& history_;
  Filesystem filesystem_;
  Cures cures_;
  std::vector<Units> needs_;          // by unit
  std::vector<Moment> durable_from_;  // by unit
};

}  // namespace orderfs::lab::crash
