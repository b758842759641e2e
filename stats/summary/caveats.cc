#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "stats/summary/render.h"

namespace orderfs::stats {
namespace {

using CaveatLines = std::vector<std::string>;
using RunIds = std::vector<std::string>;

// Of a run's environment.
constexpr std::pair<const char*, const char*> kDoubtfulFacts[] = {
    {"unhonoured", "the real kernel could not honour "},
    {"rounded", "the server cannot be shrunk exactly: "},
    {"unlimited_cache", "machine.ram is not given, so no read waits for the device, although "}};

std::string some_of(const RunIds& ids) {
  constexpr std::size_t kMostNamed = 6;
  if (ids.size() <= kMostNamed) return fmt::to_string(fmt::join(ids, ", "));
  return fmt::format("{} and {} more", fmt::join(ids.begin(), ids.begin() + kMostNamed, ", "),
                     ids.size() - kMostNamed);
}

void add_failures(const Results& results, CaveatLines& lines) {
  std::map<std::string, RunIds> by_cause;
  for (const RunResult& run : results.runs) {
    if (!run.ok()) by_cause[run.failure].push_back(run.id);
  }
  for (const auto& [cause, ids] : by_cause) {
    const bool one = ids.size() == 1;
    lines.push_back(fmt::format("{} FAILED and {} left out: {} (logs in runs/{})", some_of(ids),
                                one ? "is" : "are", cause, one ? ids.front() : ""));
  }
}

void add_flags(const Results& results, CaveatLines& lines) {
  struct Flagged {
    std::string first_text;
    RunIds ids;
  };
  std::map<RunFlag::Kind, Flagged> by_kind;
  for (const RunResult& run : results.runs) {
    for (const RunFlag& flag : run.flags) {
      by_kind.try_emplace(flag.kind, Flagged{flag.text}).first->second.ids.push_back(run.id);
    }
  }
  for (const auto& [kind, flagged] : by_kind) {
    const auto& [text, ids] = flagged;
    if (ids.size() == 1) {
      lines.push_back(fmt::format("{} is flagged {}: {}", ids.front(), word_for(kind), text));
      continue;
    }
    const std::string which =
        ids.size() == results.runs.size() ? fmt::format("all {} runs", ids.size()) : some_of(ids);
    lines.push_back(
        fmt::format("{} are flagged {}. In {}, {}", which, word_for(kind), ids.front(), text));
  }
}

// A warning about a comparison reads "WHAT at POINT: FIGURES", and may hold for many of them.
void add_comparison_warnings(const Results& results, CaveatLines& lines) {
  const auto subject = [](const std::string& warning) {
    return warning.substr(0, std::min(warning.find(" at "), warning.find(':')));
  };
  std::map<std::string, int> unsaid;
  for (const std::string& warning : results.warnings) ++unsaid[subject(warning)];
  for (const std::string& warning : results.warnings) {
    const auto count = unsaid.extract(subject(warning));
    if (!count) continue;
    lines.push_back(warning);
    if (count.mapped() == 1) continue;
    lines.back() += fmt::format(" (and {} more like it, in results.json)", count.mapped() - 1);
  }
}

bool has_short_bins(const RunResult& run) {
  return !run.shrunken() && !run.bins.tps.empty() &&
         run.figure("latency_mean_ms") > 1000 * run.bins.width_s;
}

}  // namespace

std::vector<std::string> caveats_of(const Results& results) {
  CaveatLines lines;
  const std::size_t planned = results.points.size() * results.arms.size() * results.repeats;
  if (results.runs.size() < planned && !results.trials) {
    lines.push_back(fmt::format("unfinished: this is {} of {} runs", results.runs.size(), planned));
  }
  add_failures(results, lines);
  add_flags(results, lines);
  add_comparison_warnings(results, lines);
  for (const auto& [fact, lead] : kDoubtfulFacts) {
    const auto run = std::ranges::find_if(
        results.runs, [name = fact](const auto& one) { return one.environment.contains(name); });
    if (run != results.runs.end()) lines.push_back(lead + run->environment.at(fact));
  }
  const auto mixed = [](const MetricComparison& pair) {
    return pair.spread.machines > 0 && !pair.spread.apart_from_noise;
  };
  if (std::ranges::any_of(results.verdicts, mixed)) {
    lines.emplace_back(
        "the intervals hold the spread over the assumed machines as well as the noise; more "
        "repeats would tell the two apart");
  }
  if (std::any_of(results.runs.begin(), results.runs.end(), has_short_bins)) {
    lines.emplace_back(
        "TPS bins are shorter than a mean transaction, so an empty one need not be a stall; raise "
        "measure.bin");
  }
  return lines;
}

}  // namespace orderfs::stats
