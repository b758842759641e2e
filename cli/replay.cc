#include "lab/replay/replay.h"

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "postgres/relation_names.h"

namespace orderfs::cli {
namespace {

struct ReplayOptions {
  std::string source;
  stats::Selection selection;
  std::string profiles;
  std::vector<std::string> assignments;
  std::string what_ifs;
  std::string output;
  bool json = false;
};

lab::ReplayResult replay_into(const std::filesystem::path& path, const stats::Source& source,
                              const lab::ReplayVariant& variant) {
  Output output(path, {&source.trace, 1});
  lab::ReplayResult result = lab::replay(source, variant, output.duplicate());
  output.commit();
  const std::filesystem::path names = postgres::names_file_of(source.trace);
  if (std::filesystem::is_regular_file(names) && std::filesystem::is_regular_file(path)) {
    write_file(postgres::names_file_of(path), read_file(names));
  }
  return result;
}

int run_replay(const ReplayOptions& options) {
  if (options.output == "-") throw UsageError("standard output takes the figures; give -o a file");
  const std::vector<lab::ReplayVariant> variants =
      lab::replay_variants(options.profiles, options.assignments, options.what_ifs);
  stats::Source source = stats::open_source(options.source, options.selection);
  stats::stop_at_present(source);
  stats::timed_window(source);  // fails early if the trace has no such span
  for (const lab::ReplayVariant& variant : variants) {
    for (const std::string& idle : lab::check_variant(source, variant)) {
      fmt::print(stderr, "warning: {}: at the start, {}\n", printable(variant.name),
                 printable(idle));
    }
  }

  std::vector<lab::ReplayResult> results;
  for (const lab::ReplayVariant& variant : variants) {
    if (options.output.empty()) {
      results.push_back(lab::replay(source, variant, Fd()));
    } else if (variants.size() == 1) {
      results.push_back(replay_into(options.output, source, variant));
    } else {
      results.push_back(replay_into(lab::variant_path(options.output, variant), source, variant));
    }
  }
  fmt::print("{}", options.json ? lab::replay_json(results) : lab::replay_table(results));
  return 0;
}

const Registration kReplay([] {
  const auto options = std::make_shared<ReplayOptions>();
  return Command{
      .name = "replay",
      .summary = "Run a trace through other settings in virtual time, and compare the device work",
      .example = "orderfs replay run.trace --profile hdd-15k --set policy=noop,deadline",
      .arguments = with_span(
          {{"SOURCE", &options->source, kSourceHelp, "", true},
           {"--profile", &options->profiles,
            "The machine (default: the recorded one); a list compares several", "NAME|FILE"},
           {"--set", &options->assignments,
            "A setting for the whole replay; KEY=A,B compares the values", "KEY=VALUE"},
           {"--what-if", &options->what_ifs,
            "Rewrite the checkpoints: none, sorted, combined, sorted+combined, or a list",
            "CHANGE"},
           {"-o,--output", &options->output,
            "Write the replay as a trace; with lists, one for each row", "FILE"},
           {"--json", &options->json, "Print the figures as JSON"}},
          options->selection),
      .run = [options] { return run_replay(*options); }};
});

}  // namespace
}  // namespace orderfs::cli
