#include "lab/crash/crash_test.h"

#include <sched.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/processes.h"
#include "control/mount_table.h"
#include "lab/crash/directory.h"
#include "lab/crash/explain.h"
#include "lab/crash/search.h"
#include "lab/runner/progress_bar.h"

namespace orderfs::lab::crash {
namespace {

constexpr std::size_t kMostFailures = 100;
constexpr Duration kLeast = std::chrono::seconds(5);  // that a checker is given
constexpr Duration kLinePeriod = std::chrono::seconds(20);

void check_places(const Options& options) {
  for (const std::string& place : {options.output, options.work_directory}) {
    auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(place));
    if (!options.from.empty() && control::is_within(path, options.from)) {
      throw UsageError("{} is inside --from, which is only read; see -o and --work-dir", place);
    }
    while (!std::filesystem::exists(path)) path = path.parent_path();
    if (::access((path / ".").c_str(), W_OK) != 0) throw UsageError("cannot write in {}", place);
  }
  if (!options.from.empty()) refuse_beyond(options.max_size, space_taken_by(options.from));
  if (options.no_isolation || Isolation::obstacle().empty() || options.from.empty()) return;
  throw Error("this host cannot guard --from ({}); see --no-isolation", Isolation::obstacle());
}

// Every check has a state in memory.
std::size_t jobs_for(const History& history) {
  cpu_set_t cores;
  const Bytes count = ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::clamp<Bytes>(memory_limit() / 2 / history.size, 1, count);
}

// A checker that fails where nothing is lost would fail everywhere.
void check_both_ends(const Subject& subject, const Options& options, History& history,
                     Checkers& checkers) {
  const Duration began = wall_clock().now();
  checkers.limit = options.check_time.value_or(std::min(options.time_to_run(), kQuickAnswer));
  const auto require = [&](Moment cut, const char* which) {
    const std::string complaint = checkers.complaint_about({cut, {}});
    if (!complaint.empty()) throw Error("in the {}, {}", which, complaint);
  };
  require(history.end(), "complete state, where nothing is lost");
  if (subject.learn) subject.learn(history, checkers.output());
  require(history.start, "first state, before the program has done or printed anything");
  checkers.limit = options.check_time.value_or(std::max(10 * (wall_clock().now() - began), kLeast));
}

// After each failure the search begins again, with the cure in the history wherever it applies.
Json search_states(const History& history, const Options& options, Checkers& checkers,
                   Duration began, std::vector<Finding>& findings) {
  Cures cures;
  std::set<Moment> cuts_tried;
  std::set<std::string> warnings;
  bool finished = false;
  for (std::size_t failures = 0; failures < kMostFailures; ++failures) {
    const Model model(history, options.filesystem, cures);
    const auto next = search(model);
    const std::optional<State> failed = checkers.first_failure([&]() -> std::optional<State> {
      const bool enough = static_cast<long>(checkers.tried()) >= options.states.value_or(LONG_MAX);
      if (enough || wall_clock().now() > began + options.time) return std::nullopt;
      std::optional<State> state = next();
      if (state) cuts_tried.insert(state->cut);
      return state;
    });
    finished = !failed && !next();
    if (!failed) break;
    // One that comes at the last moment still deserves its explanation.
    const auto more = explain(model, checkers, *failed, began + options.time * 6 / 5, cures);
    findings.insert(findings.end(), more.begin(), more.end());
    if (more.empty()) warnings.insert("a state failed and then passed; do checkers need --jobs 1?");
    if (cures.after_each == model.cures().after_each) checkers.excuse(*failed);
  }
  if (!finished) warnings.insert("states are left: it stops at --time, --states or 100 failures");
  if (history.lines.size() > 1 && history.line_steps.front() > history.units.back().step) {
    warnings.insert("all lines came after the last change; does the program flush each one?");
  }
  const auto steps = std::span(history.steps).subspan(history.start);
  return {{"filesystem", word_for(options.filesystem)},
          {"tear", history.block},
          {"operations", steps.size() - history.lines.size()},
          {"syncs", std::ranges::count_if(steps, &Step::is_sync)},
          {"lines", history.lines.size()},
          {"cuts", cuts_in(history).size()},
          {"cuts_tried", cuts_tried.size()},
          {"states", checkers.tried()},
          {"finished", finished},
          {"search_s", to_seconds(wall_clock().now() - began)},
          {"jobs", checkers.jobs},
          {"warnings", warnings}};
}

}  // namespace

Json crash_test(const Options& options) try {
  catch_interrupts();
  check_places(options);
  const Workspace workspace(options.work_directory);
  Subject subject{workspace, !options.no_isolation && Isolation::obstacle().empty()};
  ProgressBar bar;
  bar.show(0, {}, "recording");
  prepare(subject, options);
  History history = record(subject, options);
  if (history.units.empty() || history.units.back().step < history.start) {
    throw Error("the program changed nothing in the directory that it started in");
  }

  const Duration began = wall_clock().now();
  std::vector<Finding> findings;
  Checkers checkers(history, subject, [&, said = 0L](std::size_t tried) mutable {
    const Duration passed = wall_clock().now() - began;
    const std::string words = fmt::format("{} states, {} explained", tried, findings.size());
    if (const long due = passed / kLinePeriod; std::exchange(said, due) < due) bar.say(words);
    bar.show(std::min(1.0, to_seconds(passed) / to_seconds(options.time)), {}, words);
  });
  check_both_ends(subject, options, history, checkers);
  if (subject.isolated) checkers.jobs = options.jobs.value_or(jobs_for(history));
  const Json result = search_states(history, options, checkers, began, findings);
  return keep_findings(result, options, subject, history, findings);
} catch (const Interrupted&) {
  throw Error("interrupted");
}

}  // namespace orderfs::lab::crash
