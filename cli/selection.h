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
inline std::vector<Argument> with_span(std::vector<Argument> arguments,
                                       stats::Selection& selection) {
  arguments.insert(
      arguments.end(),
      {{"--from", &selection.from,
        "Start at this time, such as 90s, or at the first mark with this text", "TIME|MARK"},
       {"--to", &selection.to, "Stop at this time, or at the first later mark with this text",
        "TIME|MARK"},
       {"--run", &selection.runs, "Take only this run of a results folder; may be repeated",
        "ID"}});
  return arguments;
}
// The same with --roles, for a command that shows them.
inline std::vector<Argument> with_selection(std::vector<Argument> arguments,
                                            stats::Selection& selection) {
  arguments.push_back(
      {"--roles", &selection.roles,
       "Roles for a program other than PostgreSQL: sqlite, rocksdb, or a roles file", "NAME|FILE"});
  return with_span(std::move(arguments), selection);
}

}  // namespace orderfs::cli
