// From what a user names, a trace, a mount, a results folder or a run's folder, to the traces to
// read and their windows. Every command that reads traces starts here. All of it throws Error.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "stats/analysis/role_rules.h"
#include "stats/analysis/window.h"
#include "stats/results/results.h"

namespace orderfs::stats {

// What the options of a command choose of its sources.
struct Selection {
  // As typed: a mark, a time, or nothing. A run's times count from the start of its measurement.
  std::string from;
  std::string to;
  bool times_first = false;       // a word that could be either is a time, and not a mark
  std::vector<std::string> runs;  // of a results folder; none stands for all
  std::string roles;              // for RoleRules::named(), if not empty
};

struct Source {
  std::filesystem::path trace;
  std::string name;  // a run's id, or else the path as it was given
  Window window;     // for a run, its measurement unless a span was chosen
  Time origin;       // where the user's times count from
  bool is_run = false;
  bool live = false;  // its mount is still running
  bool shrunken = false;
  RoleRules roles;
};

bool is_run_folder(const std::filesystem::path& folder);

// The runs that `ids` name, or all of them.
std::vector<const RunResult*> chosen_runs(const Results& results,
                                          const std::vector<std::string>& ids);

// One source, or a results folder's for each chosen run. Failed runs have to be chosen by name.
std::vector<Source> open_sources(const std::filesystem::path& path, const Selection& selection);
// The same where there has to be just one.
Source open_source(const std::filesystem::path& path, const Selection& selection);
Source open_run(const RunResult& run, const Selection& selection);

// The files that the sources stand for, which no output may replace.
std::vector<std::filesystem::path> traces_of(const std::vector<std::filesystem::path>& paths);

// The source's window with times for both edges. It reads as far as the marks, so it also shows
// whether they exist.
Window timed_window(const Source& source);

// Ends a live source's window at the present, for a caller that reads it more than once.
void stop_at_present(Source& source);

}  // namespace orderfs::stats
