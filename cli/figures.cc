#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "stats/results/metrics.h"

namespace orderfs::cli {
namespace {

const Registration kFigures([] {
  const auto markdown = std::make_shared<bool>(false);
  return Command{.name = "figures",
                 .summary = "Describe every figure of a run, which is a column of runs.csv",
                 .example = "orderfs figures | grep -A1 '^commit'",
                 .arguments = {{"--markdown", markdown.get(), "Print it as the manual's page"}},
                 .run = [markdown] {
                   fmt::print("{}", stats::describe_metrics(*markdown));
                   return 0;
                 }};
});

}  // namespace
}  // namespace orderfs::cli
