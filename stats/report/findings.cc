#include "stats/report/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "stats/format/numbers.h"
#include "stats/report/provenance.h"
#include "stats/summary/render.h"

namespace orderfs::stats::report {
namespace {

// A run is odd if its distance from its arm's median is above both this share of the median and
// this many median deviations.
constexpr double kOddShare = 0.15;
constexpr double kOddDeviations = 5;

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace

// An episode's own first sentence counts from the start of the trace, and so is made anew.
std::string finding_text(const Subject& subject) {
  const std::vector<Episode>& episodes = subject.recording->explanation.episodes;
  if (episodes.empty()) return subject.recording->explanation.calm;
  const Episode& episode = episodes.front();
  const std::size_t others = episodes.size() - 1;
  std::vector<std::string> sentences = episode.sentences;
  sentences.front() =
      fmt::format("{}{}, {}{:.2f} to {:.2f} s: {} took up to {}, against {} otherwise.",
                  counted(episode.stalls.size(), "stall"),
                  episode.every ? ", about every " + human_duration(*episode.every) : "",
                  episode.stalls.size() > 1 ? "the worst from " : "", subject.seconds(episode.from),
                  subject.seconds(episode.to), episode.waited, human_duration(episode.worst),
                  human_duration(episode.usual));
  if (!episode.advice.empty()) sentences.push_back(episode.advice_sentence());
  if (others > 0)
    sentences.push_back("orderfs explain shows " + counted(others, "other cause") + ".");
  return fmt::to_string(fmt::join(sentences, " "));
}

std::vector<std::string> caveats_of(const Results& results, const std::vector<Subject>& subjects) {
  std::vector<std::string> caveats = stats::caveats_of(results);
  std::map<std::string, std::vector<std::string>> names;
  for (const Subject& subject : subjects) {
    if (subject.run == nullptr || !subject.run->ok()) continue;
    std::vector<std::string> own(subject.flags.begin() + subject.run->flags.size(),
                                 subject.flags.end());
    if (subject.recording)
      std::ranges::copy(subject.recording->summary.warnings, std::back_inserter(own));
    if (const auto shrunken = shrinking_text(subject)) own.push_back(*shrunken);
    for (const std::string& text : own) names[text].push_back(subject.run->id);
  }
  for (const auto& [text, ids] : names) {
    const std::string more = ids.size() > 1 ? fmt::format(" and {} more", ids.size() - 1) : "";
    caveats.push_back(
        ids.size() == subjects.size() ? text : fmt::format("{}{}: {}", ids.front(), more, text));
  }
  return caveats;
}

std::optional<std::string> odd_throughput(const Results& results, const RunResult& run) {
  std::vector<double> peers;
  for (const RunResult& other : results.runs) {
    if (other.ok() && other.arm == run.arm && other.point == run.point &&
        other.assumed == run.assumed)
      peers.push_back(other.figure("tps"));
  }
  if (!run.ok() || peers.size() < 3) return std::nullopt;
  const double median = median_of(peers);
  for (double& tps : peers) tps = std::abs(tps - median);
  const double distance = std::abs(run.figure("tps") - median);
  if (distance <= kOddShare * median || distance <= kOddDeviations * median_of(peers)) {
    return std::nullopt;
  }
  return fmt::format("Its {:.0f} tps are far from the median of its arm, {:.0f}.",
                     run.figure("tps") * run.slowdown(), median * run.slowdown());
}

std::string time_shares(const ByActor<double>& seconds, const ActorNames& names) {
  const double total = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  std::string text;
  for (const Actor actor : largest_first(seconds)) {
    if (seconds[actor] * 20 < total || total == 0) break;
    text += fmt::format("{}{} {:.0f}%", text.empty() ? "" : ", ", names.name(actor),
                        100 * seconds[actor] / total);
  }
  return text;
}

}  // namespace orderfs::stats::report
