// Cuts a failing state down to the few steps that matter, and tries the fsync that should cure it.
#pragma once

#include "lab/crash/checkers.h"

namespace orderfs::lab::crash {

struct Finding {
  State state;   // at the earliest cut that fails, so the step before that cut matters too
  Units causes;  // the rest of its losses follow from these. None if it fails with nothing lost
  std::string complaint;
  std::string output;                        // the checker's
  Filesystem kindest = Filesystem::journal;  // of the models in which that loss has failed
  std::vector<NodeId> cures;                 // with an fsync of any one of them, the state passes
  Moment cure_before = kNone;                // the step before which that fsync goes
  bool cures_suffice = false;                // the states just before the fsync pass too
  bool cut_down = true;                      // unless the time ran out first

  Moment last_step() const { return state.cut - 1; }
  // The newest that is lost, or else the last.
  Moment decisive_step(const History& history) const {
    return causes.empty() ? last_step() : history.units[causes.back()].step;
  }
};

// Returns none if the failure does not repeat, and adds the losses that it has explained to
// cures.after_each. After `deadline`, by the wall clock, it only repeats what has failed.
std::vector<Finding> explain(const Model& model, Checkers& checkers, const State& failed,
                             Duration deadline, Cures& cures);

// Writes each group of findings into a folder of options.output, in place of an earlier test's, and
// returns `result` with them. With no finding, it makes no folder. Throws Error.
Json keep_findings(Json result, const Options& options, const Subject& subject,
                   const History& history, const std::vector<Finding>& findings);

}  // namespace orderfs::lab::crash
