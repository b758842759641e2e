#include "stats/report/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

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

// The part of a checkpoint that covers most of the stretch.
std::string phase_during(const Recording& recording, Time begin, Time end) {
  if (std::all_of(recording.phases.begin(), recording.phases.end(),
                  [begin](const auto& one) { return one.end < begin; })) {
    const bool all_known = recording.phases.size() >= recording.summary.checkpoints.size() &&
                           (recording.phases.empty() || recording.phases.back().finished);
    return all_known && recording.summary.postgres ? ", with no checkpoint under way" : "";
  }
  const auto overlap = [&](Time from, Time to) {
    return std::max(std::min(end, to) - std::max(begin, from), Duration::zero());
  };
  Duration writing{};
  Duration syncing{};
  for (const postgres::Checkpoint& checkpoint : recording.phases) {
    writing += overlap(checkpoint.begin, checkpoint.sync_begin);
    syncing += overlap(checkpoint.sync_begin, checkpoint.end);
  }
  if (writing + syncing == Duration::zero()) return ", with no checkpoint under way";
  return fmt::format(", {}in a checkpoint's {} phase",
                     std::max(writing, syncing) * 2 < end - begin ? "partly " : "",
                     syncing > writing ? "sync" : "write");
}

std::string device_during(const Recording& recording, Time begin, Time end) {
  if (!recording.summary.run.modelled) return "";
  const TimeBins& time_bins = recording.time_bins;
  const auto index = [&time_bins](Time time) {
    return std::clamp<std::int64_t>((time - time_bins.begin()) / time_bins.width(), 0,
                                    time_bins.bins().size() - 1);
  };
  const std::int64_t first = index(begin);
  const std::int64_t last = std::max(first, index(end - Duration(1)));
  // A bin at either edge counts by the part of it that is inside.
  ByActor<double> seconds{};
  double covered = 0;
  for (std::int64_t i = first; i <= last; ++i) {
    const TimeBins::Bin& bin = time_bins.bins()[i];
    const Time start = time_bins.begin() + i * time_bins.width();
    const double inside =
        std::min(to_seconds(end - start), bin.seconds) - std::max(to_seconds(begin - start), 0.0);
    if (inside <= 0) continue;
    covered += inside;
    for (const Actor actor : kActors) seconds[actor] += bin.busy[actor] * inside / bin.seconds;
  }
  const double busy = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  if (busy == 0) return " The data device was idle.";
  // In a report of very many runs, those two bins are much of the stretch.
  const bool rough = 20 * time_bins.width() > end - begin;
  return fmt::format(" The data device was {}{:.0f}% busy, working for{}: {}.",
                     rough ? "about " : "", 100 * std::min(busy / covered, 1.0),
                     rough ? ", roughly" : "", time_shares(seconds, recording.summary.actor_names));
}

Finding lowest_throughput(const Subject& subject) {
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
  if (!worst) return {};
  const Time begin = edge(*worst);
  const Time end = edge(*worst + length);
  return {
      begin, end,
      fmt::format("Throughput {} from {:.1f} to {:.1f} s{}: {:.0f} tps against a mean of {:.0f}.{}",
                  tps >= kDipBelow * subject.run->figure("tps") ? "had no deep dip. It was lowest"
                                                                : "was lowest",
                  subject.seconds(begin), subject.seconds(end), phase_during(recording, begin, end),
                  tps, subject.run->figure("tps"), device_during(recording, begin, end))};
}

Finding slowest_sync(const Subject& subject) {
  const Recording& recording = *subject.recording;
  const bool wal = !recording.summary.slowest_wal_flushes.empty();
  const std::vector<Stall>& stalls =
      wal ? recording.summary.slowest_wal_flushes : recording.summary.slowest_syncs;
  if (stalls.empty()) return {};
  const Stall& stall = stalls.front();
  const Time end = stall.time + stall.duration;
  const std::string shares = time_shares(stall.device_seconds(), recording.summary.actor_names);
  return {stall.time, end,
          fmt::format("The slowest {} took {}, at {:.2f} s{}.{}", wal ? "WAL flush" : "sync",
                      human_duration(stall.duration), subject.seconds(stall.time),
                      phase_during(recording, stall.time, end),
                      shares.empty() ? "" : " Meanwhile its device worked for: " + shares + ".")};
}

}  // namespace

Finding main_finding(const Subject& subject) {
  if (subject.shrunken()) return {};
  return subject.run != nullptr ? lowest_throughput(subject) : slowest_sync(subject);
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
