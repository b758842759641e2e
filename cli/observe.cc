#include "lab/observe/observe.h"

#include <memory>

#include "base/error.h"
#include "base/escape.h"
#include "base/output.h"
#include "cli/command.h"

namespace orderfs::cli {
namespace {

struct ObserveArguments {
  std::string output;
  std::string duration;
};

int run_observe(const ObserveArguments& given) {
  std::optional<Duration> duration;
  if (!given.duration.empty()) duration = parse_duration(given.duration);
  if (duration && *duration < std::chrono::seconds(1))
    throw UsageError("--duration must be at least 1s");
  if (std::filesystem::is_regular_file(given.output) && !std::filesystem::is_empty(given.output)) {
    throw Error("{} exists, and may hold your edits; remove it, or give another -o", given.output);
  }
  Output output(given.output);
  const lab::Observation seen = lab::observe(duration);
  output.write(experiment_of(seen));
  output.commit();
  for (const std::string& note : seen.rates.notes) fmt::print(stderr, "warning: {}\n", note);
  fmt::print(stderr, "Add a backup and a load to the file, and then: orderfs run {}\n",
             shell_path(given.output));
  return 0;
}

const Registration kObserve([] {
  const auto given = std::make_shared<ObserveArguments>();
  return Command{
      "observe",
      "Watch the server that psql finds, and write an experiment that starts from it",
      "PGDATABASE=shop orderfs observe -o shop.toml",
      {{"-o,--output", &given->output, "The experiment to write", "FILE", true},
       {"--duration", &given->duration,
        "How long to watch (default: until it has seen a whole checkpoint cycle)", "TIME"}},
      [given] { return run_observe(*given); }};
});

}  // namespace
}  // namespace orderfs::cli
