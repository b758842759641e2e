#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/output.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "stats/format/json_object.h"
#include "stats/json/json.h"
#include "stats/text/text.h"

namespace orderfs::cli {
namespace {

struct ExplainOptions {
  std::string source;
  bool json = false;
  stats::Selection selection;
  std::string names;
  std::string log;
  std::vector<std::string> latency;
};

// Runs the source's arm again, at its point of the sweep, with the first piece of advice.
std::string test_command(const stats::Source& source, const stats::Explanation& explanation) {
  if (!source.is_run || explanation.episodes.empty()) return "";
  const std::vector<std::string>& advice = explanation.episodes.front().advice;
  const std::filesystem::path run_folder = std::filesystem::canonical(source.trace.parent_path());
  const std::filesystem::path folder =
      std::filesystem::proximate(run_folder.parent_path().parent_path());
  if (advice.empty() || !stats::is_results_folder(folder)) return "";
  const stats::Results results = stats::read_results(folder);
  const stats::RunResult run = stats::read_run(run_folder);
  std::string sets;
  const auto set = [&sets](const std::string& assignment) {
    sets += " --set " + shell_word(assignment);
  };
  for (std::size_t i = 0; i < results.swept.size(); ++i) {
    set(fmt::format("{}={}", results.swept[i], results.points.at(run.point).at(i)));
  }
  const std::string arm = fmt::format("arms.{}.", run.arm);
  const bool own =
      results.definition.contains(arm + advice.front().substr(0, advice.front().find('=')));
  set((own ? arm : "") + advice.front());
  const std::string again =
      shell_path(run_folder.parent_path().parent_path().filename().native() + "-advice");
  return fmt::format("orderfs run {} -o {} --arms {}{} && orderfs explain {}",
                     shell_path(folder.native()), again, shell_word(run.arm), sets, again);
}

struct Answer {
  const stats::Source* source = nullptr;
  Duration worst{};
  std::string headline;
  std::string text;
  stats::JsonObject json;
};

Answer answer_for(const stats::Source& source, const ExplainOptions& options) {
  const stats::Explained explained = stats::explain_source(
      source, {options.log, {options.latency.begin(), options.latency.end()}}, options.names);
  const std::vector<stats::Episode>& episodes = explained.explanation.episodes;
  const std::string command = test_command(source, explained.explanation);
  return {&source, episodes.empty() ? Duration() : episodes.front().worst,
          episodes.empty() ? "no stall"
                           : fmt::format("{}, up to {}", episodes.front().cause,
                                         human_duration(episodes.front().worst)),
          stats::explanation_text(explained, command), stats::explanation_json(explained, command)};
}

// The run with the worst stall speaks for the results, and the others follow it.
int run_explain(const ExplainOptions& options) {
  const std::vector<stats::Source> sources = stats::open_sources(options.source, options.selection);
  if (sources.size() > 1 && (!options.log.empty() || !options.latency.empty())) {
    throw UsageError("each run has its own logs; choose one with --run to give it others");
  }
  std::vector<Answer> answers;
  answers.reserve(sources.size());
  for (const stats::Source& source : sources) answers.push_back(answer_for(source, options));
  std::ranges::stable_sort(answers, std::greater(), &Answer::worst);
  stats::JsonObject json = answers.front().json;
  std::string text = answers.front().text;
  if (stats::is_results_folder(options.source)) {
    json.add("run", answers.front().source->name)
        .add("runs", stats::array_of(
                         answers, [](Answer one) { return one.json.add("id", one.source->name); }));
  }
  if (answers.size() > 1) {
    text = fmt::format("Run {}, of {}:\n{}\n", printable(answers.front().source->name),
                       answers.size(), text);
    for (const Answer& other : std::span(answers).subspan(1)) {
      text += fmt::format("Run {}: {}.\n", printable(other.source->name), other.headline);
    }
  }
  Output output("-");
  output.write(options.json ? json.json().dump(2) + "\n" : text);
  output.commit();
  return 0;
}

const Registration kExplain([] {
  const auto options = std::make_shared<ExplainOptions>();
  return Command{
      .name = "explain",
      .summary = "Say why commits, reads or transactions stalled, and what to try",
      .example = "orderfs explain run.trace --log server.log --latency pgbench_log.4711",
      .arguments = with_selection(
          {{.name = "SOURCE", .target = &options->source, .help = kSourceHelp, .required = true},
           {.name = "--log",
            .target = &options->log,
            .help = "The server's log: plain, CSV or JSON",
            .value_name = "FILE"},
           {.name = "--latency",
            .target = &options->latency,
            .help = "A log of pgbench --log; may be repeated",
            .value_name = "FILE"},
           {.name = "--json", .target = &options->json, .help = "Print JSON"},
           {.name = "--names",
            .target = &options->names,
            .help = kNamesHelp,
            .value_name = "FILE"}},
          options->selection),
      .run = [options] { return run_explain(*options); }};
});

}  // namespace
}  // namespace orderfs::cli
