#include "stats/analysis/source.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "control/client.h"
#include "trace/limits.h"
#include "trace/reader.h"

namespace orderfs::stats {
namespace {

bool has_mark(const std::filesystem::path& trace, const std::string& text) {
  trace::Reader reader(trace);
  while (const trace::Event* event = reader.next()) {
    if (is_user_mark(*event) && event->text == text) return true;
  }
  return false;
}

// Nothing if the word names a mark.
std::optional<Time> time_named(const std::string& word, const Source& source, bool times_first) {
  Duration offset;
  try {
    offset = parse_duration(word);
  } catch (const UsageError&) {
    return std::nullopt;
  }
  if (!times_first && has_mark(source.trace, word)) return std::nullopt;
  return source.origin + std::min(offset, trace::kMaxTime);
}

// A run's measurement starts when the server logs the start of a checkpoint. Its mark comes a
// moment before that line, and has to count as inside the window.
Time with_opening_checkpoint(const std::filesystem::path& trace, Time from) {
  constexpr Duration kHeadStart = std::chrono::milliseconds(100);
  trace::Reader reader(trace);
  for (const trace::Event* event = reader.next(); event != nullptr && event->time < from;
       event = reader.next()) {
    if (event->op == trace::Op::mark && event->detail == ORDERFS_MARK_CHECKPOINT_BEGIN &&
        event->time + kHeadStart >= from) {
      return event->time;
    }
  }
  return from;
}

Source narrowed(Source source, const Selection& selection) {
  if (!selection.roles.empty()) source.roles = RoleRules::named(selection.roles);
  Window& window = source.window;
  const Time last = window.to;
  if (const auto from = time_named(selection.from, source, selection.times_first)) {
    if (*from >= last) throw Error("the measurement of {} ends before --from", source.name);
    window.from = *from;
  } else if (!selection.from.empty()) {
    window.from_mark = selection.from;
    window.from = Time();
  }
  if (const auto to = time_named(selection.to, source, selection.times_first)) {
    if (*to <= window.from) throw UsageError("--to must be later than --from");
    window.to = std::min(*to, last);
  } else if (!selection.to.empty()) {
    window.to_mark = selection.to;
    window.to = Time::max();
  }
  if (source.is_run) window.from = with_opening_checkpoint(source.trace, window.from);
  return source;
}

std::filesystem::path trace_of_mount(const std::filesystem::path& directory) try {
  return control::flush_trace(directory);
} catch (const Error& error) {
  throw Error("{} holds no results.json or run.json, so it was taken for a mount: {}",
              directory.native(), error.what());
}

}  // namespace

bool is_run_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(folder / "run.json", ignored);
}

std::vector<const RunResult*> chosen_runs(const Results& results,
                                          const std::vector<std::string>& ids) {
  std::vector<const RunResult*> runs;
  std::vector<std::string> known;
  for (const RunResult& run : results.runs) {
    known.push_back(run.id);
    if (ids.empty() || std::ranges::count(ids, run.id) > 0) runs.push_back(&run);
  }
  for (const std::string& id : ids) {
    if (std::count(known.begin(), known.end(), id) > 0) continue;
    throw UsageError("no run is named '{}'{}", id, suggestion(id, known));
  }
  return runs;
}

Source open_run(const RunResult& run, const Selection& selection) {
  Source source{.trace = run.trace(), .name = run.id, .is_run = true, .shrunken = run.shrunken()};
  if (run.ok()) {
    source.window.from = source.origin = Time(from_seconds(run.begin_s));
    source.window.to = Time(from_seconds(run.end_s));
  }
  return narrowed(std::move(source), selection);
}

std::vector<Source> open_sources(const std::filesystem::path& path, const Selection& selection) {
  if (is_results_folder(path)) {
    const Results results = read_results(path);
    std::vector<Source> sources;
    for (const RunResult* run : chosen_runs(results, selection.runs)) {
      if (run->ok() || !selection.runs.empty()) sources.push_back(open_run(*run, selection));
    }
    if (sources.empty()) throw Error("'{}' has no finished run yet", path.native());
    return sources;
  }
  if (!selection.runs.empty()) {
    throw UsageError("--run goes with a results folder, and '{}' is not one", path.native());
  }
  if (is_run_folder(path)) return {open_run(read_run(std::filesystem::canonical(path)), selection)};
  std::error_code ignored;
  const bool live = std::filesystem::is_directory(path, ignored);
  return {narrowed({.trace = live ? trace_of_mount(path) : path, .name = path, .live = live},
                   selection)};
}

Source open_source(const std::filesystem::path& path, const Selection& selection) {
  const std::vector<Source> sources = open_sources(path, selection);
  if (sources.size() == 1) return sources.front();
  throw UsageError("'{}' has {} runs; name one, as in {}", path.native(), sources.size(),
                   (path / "runs" / sources.front().name).native());
}

std::vector<std::filesystem::path> traces_of(const std::vector<std::filesystem::path>& paths) {
  std::vector<std::filesystem::path> traces;
  for (const std::filesystem::path& path : paths) {
    if (is_results_folder(path)) {
      const Results results = read_results(path);
      for (const RunResult& run : results.runs) traces.push_back(run.trace());
    } else {
      traces.push_back(is_run_folder(path) ? path / "trace" : open_source(path, {}).trace);
    }
  }
  return traces;
}

Window timed_window(const Source& source) {
  const Window& window = source.window;
  if (!window.starts_late() && !window.to_mark) return window;
  const auto enough = window.to_mark ? WindowWalk::Place::after : WindowWalk::Place::inside;
  WindowWalk walk(window);
  trace::Reader reader(source.trace);
  const trace::Event* event = reader.next();
  while (event != nullptr && walk.step(*event) < enough) event = reader.next();
  walk.check_found();
  return {.from = walk.begin(), .to = std::min(walk.end(), window.to)};
}

void stop_at_present(Source& source) {
  if (!source.live || source.window.to_mark) return;
  Time latest;
  trace::Reader reader(source.trace);
  while (const trace::Event* event = reader.next()) latest = event->time;
  source.window.to = std::min(source.window.to, latest + Duration(1));
}

}  // namespace orderfs::stats
