// Drives the machine model with a trace's calls, on a virtual clock.
//
// Calls start in their recorded order, each at its recorded time, unless its process is still
// waiting for a call that had returned by then in the recording. Then it starts when that call
// returns, and all later calls wait behind it until the replay has caught up. So on the recorded
// machine nothing moves, and on a slower one work cannot pile up that no application would have
// had outstanding.
//
// What precedes the source's window is replayed too, so that the machine is warm, but not counted.
#pragma once

#include <string>
#include <vector>

#include "base/fd.h"
#include "lab/replay/tally.h"
#include "lab/replay/what_if.h"
#include "scheduler/settings/settings.h"
#include "stats/analysis/source.h"

namespace orderfs::lab {

struct ReplayVariant {
  std::string name;
  // These keep their values throughout; all other settings change as they did in the recording.
  std::vector<scheduler::Assignment> pinned;
  WhatIf what_if;
};

struct ReplayResult {
  std::string name;
  std::string what_if;  // its own, together with that of its source; or empty
  std::string source;   // a name for the row of `recorded`
  ReplayWork recorded;
  ReplayWork replayed;
  Duration most_behind{};  // the most that a call started after its recorded time
  std::vector<std::string> warnings;
};

// From `orderfs replay`'s options, whose values may be lists, to the replays that they ask for.
// Every combination, the last list varying fastest. Each is named after the values that vary.
// Throws UsageError.
std::vector<ReplayVariant> replay_variants(const std::string& profiles,
                                           const std::vector<std::string>& assignments,
                                           const std::string& what_ifs);

// "out.trace" and the variant "policy=noop" give "out-policy=noop.trace".
std::filesystem::path variant_path(const std::filesystem::path& output,
                                   const ReplayVariant& variant);

// Throws, without replaying, if the variant does not fit the trace's first settings.
// Returns a sentence for each setting that has no effect when the replay starts.
std::vector<std::string> check_variant(const stats::Source& source, const ReplayVariant& variant);

// Writes the new trace to `output`, if that is open. Throws Error, and UsageError if the settings
// leave no modelled device.
ReplayResult replay(const stats::Source& source, const ReplayVariant& variant, Fd output);

// Replays of one trace, side by side. `results` is not empty.
std::string replay_table(std::span<const ReplayResult> results);
std::string replay_json(std::span<const ReplayResult> results);

}  // namespace orderfs::lab
