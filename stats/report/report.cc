#include "stats/report/report.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "stats/report/findings.h"
#include "stats/report/page.h"
#include "stats/report/picture.h"
#include "stats/report/provenance.h"

namespace orderfs::stats::report {
namespace {

using Paths = std::vector<std::filesystem::path>;

std::vector<Subject> trace_subjects(const Paths& traces, const Options& options,
                                    const Detail& detail) {
  std::set<std::filesystem::path> file_names;
  for (const std::filesystem::path& trace : traces) file_names.insert(trace.filename());
  const bool distinct = file_names.size() == traces.size() && !file_names.contains("");
  std::vector<Subject> subjects;
  for (const std::filesystem::path& trace : traces) {
    const Source source = open_source(trace, options.selection);
    subjects.push_back({.name = distinct ? trace.filename() : trace,
                        .recording = record(source, detail),
                        .origin = source.origin});
    Subject& subject = subjects.back();
    if (subject.recording && !subject.recording->summary.what_if.empty())
      subject.name += " (what-if)";
  }
  return subjects;
}

// A run without its trace still has its throughput, so that is a flag and not an error.
Subject run_subject(const Results& results, const RunResult& run, const Options& options,
                    const Detail& detail, std::vector<std::string>& notes) {
  Subject subject{.name = fmt::format("{}, run {}", run.arm, run.repeat),
                  .run = &run,
                  .origin = Time(from_seconds(run.begin_s))};
  if (!run.ok()) subject.flags.push_back("It failed: " + run.failure);
  for (const RunFlag& flag : run.flags) subject.flags.push_back(flag.text);
  if (const auto odd = odd_throughput(results, run)) subject.flags.push_back(*odd);
  if (!run.ok()) return subject;
  try {
    Source source = open_run(run, options.selection);
    source.shrunken = false;  // the report converts it, and says so itself
    subject.recording = record(source, detail, !run.shrunken());
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    subject.flags.push_back(fmt::format("Its trace is not shown: {}", error.what()));
    notes.push_back(fmt::format("run {} is shown without its trace: {}", run.id, error.what()));
  }
  return subject;
}

void write_subjects(const Results& results, std::vector<Subject>& subjects, const Options& options,
                    Output& output) {
  const Axes axes(subjects);
  add_provenance(subjects);
  if (options.format == Format::svg) {
    output.write(headline_picture(results, subjects, axes));
  } else {
    write_page(results, subjects, axes, options.data_limit, output);
  }
}

std::vector<std::string> write_results(const std::filesystem::path& folder,
                                       const std::vector<std::string>& ids, const Options& options,
                                       Output& output) {
  Results results = read_results(folder);
  if (results.title.empty()) results.title = results.name;
  if (results.runs.empty()) throw Error("'{}' has no finished run yet", folder.string());
  const std::vector<const RunResult*> runs = chosen_runs(results, ids);
  const Detail detail(options.data_limit / runs.size());
  std::vector<std::string> notes;
  std::vector<Subject> subjects;
  subjects.reserve(runs.size());
  for (const RunResult* run : runs) {
    subjects.push_back(run_subject(results, *run, options, detail, notes));
  }
  write_subjects(results, subjects, options, output);
  return notes;
}

// The results folder, if all the inputs are runs of the same one.
std::optional<std::filesystem::path> common_results(const Paths& inputs) {
  std::set<std::filesystem::path> folders;
  for (const std::filesystem::path& input : inputs) {
    if (!is_run_folder(input)) return std::nullopt;
    folders.insert(std::filesystem::canonical(input).parent_path().parent_path());
  }
  if (folders.size() != 1 || !is_results_folder(*folders.begin())) return std::nullopt;
  return *folders.begin();
}

}  // namespace

std::vector<std::string> write(const Paths& inputs, const Options& options, Output& output) {
  std::vector<std::string> ids = options.selection.runs;
  if (const auto folder = std::find_if(inputs.begin(), inputs.end(), is_results_folder);
      folder != inputs.end()) {
    if (inputs.size() == 1) return write_results(*folder, ids, options, output);
    throw UsageError(
        "'{}' is a results folder, which makes a report alone; name its runs, as in {}",
        folder->string(), (*folder / "runs/ID").string());
  }
  if (const auto folder = common_results(inputs); folder && ids.empty()) {
    for (const auto& input : inputs) ids.push_back(std::filesystem::canonical(input).filename());
    return write_results(*folder, ids, options, output);
  }
  const Detail detail(options.data_limit / inputs.size());
  std::vector<Subject> subjects = trace_subjects(inputs, options, detail);
  const std::string title =
      inputs.size() == 1 ? subjects[0].name : fmt::format("{} traces", inputs.size());
  write_subjects({.title = title, .points = {{}}, .metrics = {}}, subjects, options, output);
  return {};
}

}  // namespace orderfs::stats::report
