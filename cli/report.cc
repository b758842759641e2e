#include "stats/report/report.h"

#include <boost/algorithm/string/predicate.hpp>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/selection.h"

namespace orderfs::cli {
namespace {

struct ReportArguments {
  std::vector<std::string> inputs;
  std::string output;
  stats::Selection selection{.times_first = true};
};

stats::report::Format format_of(const std::string& output) {
  if (boost::iends_with(output, ".png")) {
    throw UsageError("the picture is written as SVG: name a .svg file, or press PNG in a report");
  }
  return boost::iends_with(output, ".svg") ? stats::report::Format::svg
                                           : stats::report::Format::html;
}

int run_report(const ReportArguments& arguments) {
  const std::vector<std::filesystem::path> inputs(arguments.inputs.begin(), arguments.inputs.end());
  const stats::report::Options options{.selection = arguments.selection,
                                       .format = format_of(arguments.output)};
  Output output(arguments.output, stats::traces_of(inputs));
  const std::vector<std::string> notes = stats::report::write(inputs, options, output);
  output.commit();
  for (const std::string& note : notes) fmt::print(stderr, "orderfs: {}\n", printable(note));
  return 0;
}

Command report_command() {
  const auto arguments = std::make_shared<ReportArguments>();
  return {.name = "report",
          .summary = "Draw traces or an experiment's results as one HTML file",
          .example = "orderfs report results -o report.html",
          .arguments = with_selection(
              {{.name = "SOURCE",
                .target = &arguments->inputs,
                .help = "Traces, mounts or runs to show side by side, or one results folder",
                .required = true},
               {.name = "-o,--output",
                .target = &arguments->output,
                .help = "The HTML file to write, or FILE.svg for the headline picture alone",
                .value_name = "FILE",
                .required = true}},
              arguments->selection),
          .run = [arguments] { return run_report(*arguments); }};
}

const Registration kReport(report_command);

}  // namespace
}  // namespace orderfs::cli
