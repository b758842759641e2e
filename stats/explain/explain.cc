#include "stats/explain/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "stats/explain/server_log.h"
#include "stats/explain/wording.h"
#include "stats/format/numbers.h"

namespace orderfs::stats {
namespace explain {
namespace {

constexpr ByKind<std::string_view> kWaiters{
    {"commits", "syncs", "reads", "writes", "transactions", "gaps between commits"}};

ExplainLogs with_logs_of_run(const Source& source, ExplainLogs logs) {
  if (!source.is_run) return logs;
  const bool given = !logs.latency.empty();
  for (const auto& entry : std::filesystem::directory_iterator(source.trace.parent_path())) {
    const std::string name = entry.path().filename();
    if (name == "server.log" && logs.server.empty()) logs.server = entry;
    if (name.starts_with("transactions-") && !given) logs.latency.push_back(entry);
  }
  std::ranges::sort(logs.latency);
  return logs;
}

// The stalls of one cause, in order of time.
struct Recurring {
  std::vector<Finding> findings;
  Testimony testimony;

  const Finding& worst() const {
    return *std::ranges::max_element(findings, {},
                                     [](const Finding& one) { return one.period.worst.length(); });
  }
};

std::string_view between(std::string_view text, std::string_view start, std::string_view end) {
  const std::size_t at = text.find(start);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

void take_testimony(Time time, std::string_view text, const Finding& finding,
                    Testimony& testimony) {
  using namespace std::chrono_literals;
  const Period& period = finding.period;
  const std::string_view why = between(text, "point starting: ", "\n");
  if (!why.empty() && std::chrono::abs(time - finding.slice->checkpoint_began) <= 1s) {
    testimony.checkpoint_cause = why.ends_with("time")  ? "time"
                                 : why.ends_with("wal") ? "wal"
                                                        : "immediate";
  }
  if (time < period.from - 1s) return;
  // A vacuum is logged as it ends.
  if (text.find("automatic ") != std::string_view::npos && testimony.vacuumed.empty() &&
      text.find("vacuum") < text.find('"')) {
    testimony.vacuumed = between(text, "of table \"", "\"");
  }
  if (time <= period.to && testimony.lock.empty() &&
      text.find(" still waiting for ") != std::string_view::npos) {
    testimony.lock = text.substr(0, text.find(" after "));
  }
}

std::optional<Duration> steady_pace(const std::vector<TimeRange>& stalls) {
  if (stalls.size() < 3) return std::nullopt;
  std::vector<Duration> gaps;
  for (std::size_t i = 1; i < stalls.size(); ++i)
    gaps.push_back(stalls[i].from - stalls[i - 1].from);
  std::ranges::sort(gaps);
  const Duration median = gaps[gaps.size() / 2];
  const bool steady =
      gaps[gaps.size() / 4] >= median * 2 / 3 && gaps[gaps.size() * 3 / 4] <= median * 3 / 2;
  return steady ? std::optional(median) : std::nullopt;
}

// Of the waits that are nearly as slow as a stall or slower, the share that is in `episode`, and
// the least that those took.
std::pair<double, Duration> slow_share(const Episode& episode, WaitKind kind,
                                       const Timeline& timeline) {
  const auto doublings =
      std::bit_width<std::uint64_t>(stall_threshold(timeline, kind) / kShortestStall);
  const std::size_t level = std::min<std::size_t>(doublings, Waits().at_least.size()) - 1;
  double all = 0;
  double inside = 0;
  for (const Slice& slice : timeline.slices().all()) {
    const auto stall = std::ranges::lower_bound(episode.stalls, slice.from, {}, &TimeRange::to);
    all += slice.waits[kind].at_least[level];
    if (stall != episode.stalls.end() && stall->from < slice.to)
      inside += slice.waits[kind].at_least[level];
  }
  return {share(inside, all).value_or(0), kShortestStall * (1 << level)};
}

Episode episode_of(const Recurring& group, const Timeline& timeline, const Circumstances& known) {
  const Finding& finding = group.worst();
  const Wait& worst = finding.period.worst;
  Episode episode{finding.period};
  for (const Finding& one : group.findings) episode.stalls.push_back(one.period);
  episode.every = steady_pace(episode.stalls);
  episode.waited = kWaiters[worst.kind];
  episode.worst = worst.length();
  episode.usual = timeline.usual(worst.kind).each.permille(500);
  const auto [part, least] = slow_share(episode, worst.kind, timeline);
  episode.slow_share = part;

  const std::size_t count = episode.stalls.size();
  std::string pace = episode.every ? ", about every " + human_duration(*episode.every) : "";
  if (count > 1 && !episode.every)
    pace = " in " + human_duration(episode.stalls.back().to - episode.stalls.front().from);
  episode.sentences.push_back(
      fmt::format("{}{}, {}{:.2f} to {}: {} took up to {}, against {} otherwise.",
                  counted(count, "stall"), pace, count > 1 ? "the worst from " : "",
                  to_seconds(episode.from.time_since_epoch()), moment(episode.to), episode.waited,
                  human_duration(episode.worst), human_duration(episode.usual)));
  if (count > 1) {
    episode.sentences.push_back(fmt::format("They hold {} of the {} of {} or more.", percent(part),
                                            episode.waited, human_duration(least)));
  }
  describe(finding, known, episode);
  episode.advice = advise(finding, known);
  return episode;
}

std::string calm_sentence(const Timeline& timeline) {
  for (const WaitKind kind :
       {WaitKind::transaction, WaitKind::commit, WaitKind::sync, WaitKind::read, WaitKind::write}) {
    const Histogram& each = timeline.usual(kind).each;
    if (each.count() == 0) continue;
    return fmt::format("No stall: {} {} took {} at the median, and {} at most.",
                       grouped(each.count()), kWaiters[kind], human_duration(each.permille(500)),
                       human_duration(each.max()));
  }
  return "No stall: no client waited for a commit, a read or a write.";
}

}  // namespace
}  // namespace explain

std::string Episode::advice_sentence() const {
  return advice.empty() ? "" : fmt::format("Try: {}.", fmt::join(advice, ", or "));
}

Explainer::Explainer(const Source& source, const trace::Header& header, ExplainLogs logs)
    : logs_(explain::with_logs_of_run(source, std::move(logs))),
      timeline_(std::make_unique<explain::Timeline>(source.window, header, logs_.latency)) {}
Explainer::~Explainer() = default;

void Explainer::add(const trace::Event& event, const Summarizer& summarizer) {
  timeline_->add(event, summarizer);
}

Explanation Explainer::finish(const Summarizer& summarizer, const Summary& summary,
                              const postgres::RelationNames& names) {
  using namespace explain;
  timeline_->close();
  Explanation explanation;
  std::map<StallCause, Recurring> groups;
  for (const Period& period : find_periods(*timeline_)) {
    const Finding finding = find_cause(period, *timeline_, summarizer.catalog());
    const bool cold = period.at_start && finding.cause == StallCause::read_misses;
    if (cold || period.start_up) {
      if (explanation.notes.empty())
        explanation.notes.push_back(fmt::format(
            "Slow calls from {} are left out, as the load was starting.", moment(period.from)));
      continue;
    }
    groups[finding.cause].findings.push_back(finding);
  }

  if (!logs_.server.empty()) {
    bool overlaps = false;
    read_server_log(logs_.server, [&](const LogMessage& message) {
      const Time time(message.unix_time - Duration(summary.header.started_unix_ns));
      overlaps = overlaps || (time >= Time(-kLeadUp) && time <= summary.run.end + kLeadUp);
      for (auto& [cause, group] : groups)
        take_testimony(time, message.text, group.worst(), group.testimony);
    });
    if (!overlaps)
      explanation.notes.emplace_back("The server's log has no line from the time of the trace.");
  }
  if (!logs_.latency.empty() && timeline_->usual(WaitKind::transaction).each.count() == 0) {
    explanation.notes.emplace_back(
        "No transaction in pgbench's logs is from the time of the trace.");
  }

  for (auto& [cause, group] : groups) {
    for (const auto* list : {&summary.checkpoints, &summary.unfinished_checkpoints}) {
      const auto own =
          std::ranges::find(*list, group.worst().slice->checkpoint, &CheckpointSummary::number);
      if (own != list->end() && own->marked) group.testimony.checkpoint_cause = own->cause;
    }
    explanation.episodes.push_back(
        episode_of(group, *timeline_, {summarizer.catalog(), summary, names, group.testimony}));
  }
  std::ranges::stable_sort(explanation.episodes, std::greater(), &Episode::worst);
  if (groups.empty()) explanation.calm = calm_sentence(*timeline_);
  return explanation;
}

Explained explain_source(const Source& source, const ExplainLogs& logs,
                         const std::filesystem::path& names) try {
  trace::Reader reader(source.trace);
  const auto known = names.empty() ? postgres::RelationNames::beside(source.trace)
                                   : postgres::RelationNames(names);
  SummaryOptions options = SummaryOptions::of(source);
  options.names = known;
  Summarizer summarizer(reader.header(), std::move(options));
  Explainer explainer(source, reader.header(), logs);
  while (const trace::Event* event = reader.next()) {
    summarizer.add(*event);
    explainer.add(*event, summarizer);
  }
  Explained explained{summarizer.summary(reader.complete(), reader.lost_events())};
  explained.explanation = explainer.finish(summarizer, explained.summary, known);
  return explained;
} catch (const std::bad_alloc&) {
  throw Error("there is not enough memory for the files and processes of {}",
              printable(source.trace.native()));
}

}  // namespace orderfs::stats
