#include <memory>

#include "base/error.h"
#include "base/output.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "stats/analysis/difference.h"
#include "stats/analysis/summarize.h"
#include "stats/json/json.h"
#include "stats/summary/diff.h"
#include "stats/text/text.h"

namespace orderfs::cli {
namespace {

struct DiffArguments {
  std::string a;
  std::string b;
  bool json = false;
  std::vector<std::string> require;
  stats::Selection selection;
};

// The first --run chooses a run of A, and the last one a run of B.
stats::Difference::Side side_of(const std::string& path, stats::Selection selection, bool first) {
  std::vector<std::string>& runs = selection.runs;
  if (!runs.empty()) runs = {first ? runs.front() : runs.back()};
  const stats::Source source = stats::open_source(path, selection);
  try {
    return {source.is_run ? source.trace.parent_path().native() : path, stats::summarize(source)};
  } catch (const Error& error) {
    throw Error("{}: {}", first ? "A" : "B", error.what());
  }
}

std::string diff_traces(const DiffArguments& arguments) {
  if (arguments.selection.runs.size() > 2) throw UsageError("diff takes --run twice at most");
  const stats::Difference difference{side_of(arguments.a, arguments.selection, true),
                                     side_of(arguments.b, arguments.selection, false)};
  return arguments.json ? stats::to_json(difference) : stats::to_text(difference);
}

// Choosing a run or a span asks for the runs' traces.
stats::ResultsDiff diff_of(const DiffArguments& arguments) {
  const stats::Selection& chosen = arguments.selection;
  if (!stats::is_results_folder(arguments.a) || !stats::is_results_folder(arguments.b) ||
      !chosen.runs.empty() || !chosen.from.empty() || !chosen.to.empty()) {
    if (arguments.require.empty()) return {diff_traces(arguments)};
    throw UsageError("--require compares two results folders, and no traces or spans");
  }
  return stats::diff_results(arguments.a, arguments.b,
                             arguments.json ? stats::DiffFormat::json : stats::DiffFormat::text,
                             arguments.require);
}

int run_diff(const DiffArguments& arguments) {
  const stats::ResultsDiff diff = diff_of(arguments);
  Output output("-");
  output.write(diff.text);
  output.commit();
  return diff.holds ? 0 : kAnswerIsNo;
}

const Registration kDiff([] {
  const auto given = std::make_shared<DiffArguments>();
  return Command{"diff", "Show what differs between two traces, or two results",
                 "orderfs diff before.trace after.trace",
                 with_selection({{"A", &given->a, kSourceHelp, "", true},
                                 {"B", &given->b, "What to compare with it", "", true},
                                 {"--json", &given->json, "Print JSON"},
                                 {"--require", &given->require,
                                  "Exit with 3 unless B is shown to meet this, such as 'tps > -5%'",
                                  "CONDITION"}},
                                given->selection),
                 [given] { return run_diff(*given); }};
});

}  // namespace
}  // namespace orderfs::cli
