#include "stats/report/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/format/numbers.h"
#include "stats/results/metrics.h"

namespace orderfs::stats::report {
namespace {

constexpr double kDipBelow = 0.8;  // of the run's mean
// A run is odd if its distance from its arm's median is above both this share of the median and
// this many median deviations.
constexpr double kOddShare = 0.15;
constexpr double kOddDeviations = 5;

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

std::optional<Finding> deep_dip(const Subject& subject) {
  const TransactionBins& bins = subject.run->bins;
  const Recording& recording = *subject.recording;
  const auto edge = [&bins](std::size_t i) {
    return Time(from_seconds(bins.start_s + i * bins.width_s));
  };
  // About a twentieth of the run, so that one empty bin of a slow run is no dip.
  const std::size_t length = std::max<std::size_t>(bins.tps.size() / 20, 1);
  const Duration slack = from_seconds(bins.width_s / 2);
  std::optional<std::size_t> worst;
  double lowest = 0;
  double sum = 0;
  for (std::size_t end = 1; end <= bins.tps.size(); ++end) {
    sum += bins.tps[end - 1] - (end > length ? bins.tps[end - 1 - length] : 0);
    if (end < length || edge(end - length) + slack < recording.begin) continue;
    if (edge(end) - slack > recording.end || (worst && sum >= lowest)) continue;
    worst = end - length;
    lowest = sum;
  }
  const double tps = std::max(lowest / length, 0.0);
  const double mean = subject.run->figure("tps");
  if (!worst || tps >= kDipBelow * mean) return std::nullopt;
  const TimeRange dip{edge(*worst), edge(*worst + length)};
  const std::string text = fmt::format(
      "Throughput was lowest from {:.1f} to {:.1f} s: {:.0f} tps against a mean of {:.0f}.",
      subject.seconds(dip.from), subject.seconds(dip.to), tps, mean);
  return Finding{text + " " + recording.explanation.calm, "lowest", {dip}};
}

// An episode's own first sentence counts from the start of the trace, and so is made anew.
Finding worst_episode(const Subject& subject, const std::vector<Episode>& episodes) {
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
  Finding finding{fmt::to_string(fmt::join(sentences, " ")), "stall: " + episode.cause, {episode}};
  finding.where.insert(finding.where.end(), episode.stalls.begin(), episode.stalls.end());
  return finding;
}

}  // namespace

Finding main_finding(const Results& results, const Subject& subject) {
  const Explanation& explanation = subject.recording->explanation;
  if (!explanation.episodes.empty()) return worst_episode(subject, explanation.episodes);
  const bool on_rate =
      subject.run != nullptr && metric_named(results.metrics.front()).quantity == Quantity::rate;
  return (on_rate ? deep_dip(subject) : std::nullopt).value_or(Finding{explanation.calm});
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
