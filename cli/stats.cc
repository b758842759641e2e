#include <fmt/core.h>

#include "base/escape.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "stats/json/json.h"
#include "stats/text/text.h"

namespace orderfs::cli {
namespace {

struct StatsOptions {
  std::string source;
  bool json = false;
  stats::Selection selection;
  std::string names;
};

std::string statistics_of(const stats::Source& source, const StatsOptions& options) {
  const auto [summary, explanation] = stats::explain_source(source, {}, options.names);
  return options.json ? stats::to_json(summary, explanation) : stats::to_text(summary, explanation);
}

void write_each_run(const std::vector<stats::Source>& runs, const StatsOptions& options,
                    Output& output) {
  if (options.json) output.write("{\"version\": 1, \"runs\": [\n");
  for (const stats::Source& run : runs) {
    if (&run != runs.data()) output.write(options.json ? ",\n" : "\n\n");
    const std::string figures = statistics_of(run, options);
    output.write(options.json
                     ? fmt::format(R"({{"id": {}, "stats": {}}})", json_string(run.name), figures)
                     : fmt::format("Run       {}\n{}", printable(run.name), figures));
  }
  if (options.json) output.write("\n]}\n");
}

int run_stats(const StatsOptions& options) {
  const std::vector<stats::Source> sources = stats::open_sources(options.source, options.selection);
  Output output("-");
  if (stats::is_results_folder(options.source) && options.selection.runs.size() != 1) {
    write_each_run(sources, options, output);
  } else {
    output.write(statistics_of(sources.front(), options));
  }
  output.commit();
  return 0;
}

const Registration kStats([] {
  const auto options = std::make_shared<StatsOptions>();
  return Command{
      .name = "stats",
      .summary = "Show the order of writes, by role and checkpoint, and explain slow syncs",
      .example = "orderfs stats run.trace",
      .arguments = with_selection({{"SOURCE", &options->source, kSourceHelp, "", true},
                                   {"--json", &options->json, "Print JSON"},
                                   {"--names", &options->names, kNamesHelp, "FILE"}},
                                  options->selection),
      .run = [options] { return run_stats(*options); }};
});

}  // namespace
}  // namespace orderfs::cli
