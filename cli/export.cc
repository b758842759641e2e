#include "stats/export/export.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/selection.h"

namespace orderfs::cli {
namespace {

struct ExportOptions {
  std::string source;
  stats::Selection selection;
  std::string format;
  std::string output;
  std::string directory;
};

std::vector<std::string> export_as(const stats::Source& source, const ExportOptions& options,
                                   Output& output) {
  if (options.format == "csv") return stats::export_csv(source, output);
  if (options.format == "perfetto") return stats::export_perfetto(source, output);
  if (options.format == "blktrace") return stats::export_blktrace(source, output);
  const std::string directory = options.directory.empty() ? "." : options.directory;
  return stats::export_fio(
      source, std::filesystem::weakly_canonical(std::filesystem::absolute(directory)), output);
}

int run_export(const ExportOptions& options) {
  if (!options.directory.empty() && options.format != "fio") {
    throw UsageError("--directory goes with --format fio only");
  }
  const stats::Source source = stats::open_source(options.source, options.selection);
  Output output(options.output, {&source.trace, 1});
  const std::vector<std::string> notes = export_as(source, options, output);
  output.commit();
  for (const std::string& note : notes) fmt::print(stderr, "orderfs: {}\n", printable(note));
  return 0;
}

const Registration kExport([] {
  const auto options = std::make_shared<ExportOptions>();
  return Command{.name = "export",
                 .summary = "Write a trace as CSV, or for Perfetto, blkparse or fio",
                 .example = "orderfs export run.trace --format csv -o run.csv",
                 .arguments = with_selection(
                     {{"SOURCE", &options->source, kSourceHelp, "", true},
                      {"--format",
                       &options->format,
                       "What to write; the fio log needs fio 3.31, and replays as one job",
                       "FORMAT",
                       true,
                       {"csv", "perfetto", "blktrace", "fio"}},
                      {"-o,--output", &options->output,
                       "Where to write it (default: standard output)", "FILE"},
                      {"--directory", &options->directory,
                       "Where fio will make its scratch files (default: here)", "DIR"}},
                     options->selection),
                 .run = [options] { return run_export(*options); }};
});

}  // namespace
}  // namespace orderfs::cli
