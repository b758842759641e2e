// The arguments that all commands which read traces have in common.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "stats/analysis/source.h"

namespace orderfs::cli {

inline constexpr const char* kSourceHelp =
    "A trace, a running mount, a results folder, or a run's folder in one";

inline constexpr const char* kNamesHelp = "Take table names from this file (default: TRACE.names)";

// `arguments`, and after them --from, --to and --run, which fill in `selection`.
std::vector<Argument> with_span(std::vector<Argument> arguments, stats::Selection& selection);
// The same with --roles, for a command that shows them.
std::vector<Argument> with_selection(std::vector<Argument> arguments, stats::Selection& selection);

}  // namespace orderfs::cli
