#include "stats/explain/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "stats/explain/finding.h"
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

std::string_view between(std::string_view text, std::string_view start, std::string_view end) {
  const std::size_t at = text.find(start);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

void take_message(Time time, std::string_view text, std::vector<Finding>& findings) {
  const std::string_view why = between(text, "point starting: ", "\n");
  const std::string_view table =
      text.find("vacuum") < text.find('"') ? between(text, "of table \"", "\"") : "";
  const bool lock = text.find(" still waiting for ") != std::string_view::npos;
  if (why.empty() && table.empty() && !lock) return;
  for (Finding& finding : findings) {
    if (!why.empty() && std::chrono::abs(time - finding.checkpoint.began) <= kLeadUp / 2) {
      finding.checkpoint_cause = why.ends_with("time")  ? "time"
                                 : why.ends_with("wal") ? "wal"
                                                        : "immediate";
    }
    // A vacuum is logged as it ends.
    if (time >= finding.from - kLeadUp && finding.vacuumed.empty()) finding.vacuumed = table;
    if (lock && time >= finding.from && time <= finding.to && finding.lock.empty()) {
      finding.lock = text.substr(0, text.find(" after "));
    }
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

// How long the stalls are, how often they come, and how much of the tail they are.
Episode episode_of(const Finding& finding, const std::vector<TimeRange>& stalls,
                   const Timeline& timeline) {
  const WaitKind kind = finding.worst.kind;
  Episode episode{finding,
                  stalls,
                  steady_pace(stalls),
                  std::string(kWaiters[kind]),
                  finding.worst.length(),
                  timeline.usual(kind).each.permille(500)};
  // Slow is the last of Waits::at_least below a stall.
  const auto doublings =
      std::bit_width<std::uint64_t>(stall_threshold(timeline, kind) / kShortestStall);
  const std::size_t slow = std::min<std::size_t>(doublings, Waits().at_least.size()) - 1;
  double all = 0;
  double inside = 0;
  for (const Slice& slice : timeline.slices().during(timeline.window())) {
    const auto stall = std::ranges::lower_bound(stalls, slice.from, {}, &TimeRange::to);
    all += slice.waits[kind].at_least[slow];
    if (stall != stalls.end() && stall->from < slice.to) inside += slice.waits[kind].at_least[slow];
  }
  episode.slow_share = share(inside, all).value_or(0);

  const std::string pace = episode.every ? ", about every " + human_duration(*episode.every) : "";
  episode.sentences.push_back(
      fmt::format("{}{}, {}{:.2f} to {}: {} took up to {}, against {} otherwise.",
                  counted(stalls.size(), "stall"), pace, stalls.size() > 1 ? "the worst from " : "",
                  to_seconds(episode.from.time_since_epoch()), moment(episode.to), episode.waited,
                  human_duration(episode.worst), human_duration(episode.usual)));
  if (stalls.size() == 1 || inside == 0) return episode;
  episode.sentences.push_back(fmt::format("They hold {} of the {} of {} or more.",
                                          percent(episode.slow_share), episode.waited,
                                          human_duration(kShortestStall * (1 << slow))));
  return episode;
}

// Its worst wait began before the load was under way, or the caches were cold from the start.
bool is_start_up(const Finding& finding, const Timeline& timeline) {
  const Time from = finding.cause == StallCause::read_misses ? finding.from : finding.worst.from;
  for (const WaitKind kind : kWaitKinds) {
    if (const std::optional<Time> under_way = timeline.usual(kind).under_way)
      return from <= *under_way;
  }
  return false;
}

std::string calm_sentence(const Timeline& timeline) {
  for (const WaitKind kind : kWaitKinds) {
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
  std::vector<std::string>& notes = explanation.notes;
  std::vector<Finding> findings;
  for (const Period& period : find_periods(*timeline_)) findings.push_back({period});
  if (!logs_.server.empty()) {
    bool overlaps = false;
    read_server_log(logs_.server, [&](Duration unix_time, std::string_view text) {
      const Time time(unix_time - Duration(summary.header.started_unix_ns));
      overlaps |= time >= Time(-kLeadUp) && time <= summary.run.end + kLeadUp;
      take_message(time, text, findings);
    });
    if (!overlaps) notes.emplace_back("The server's log has no line from the time of the trace.");
  }
  if (!logs_.latency.empty() && timeline_->usual(WaitKind::transaction).each.count() == 0) {
    notes.emplace_back("No transaction in pgbench's logs is from the time of the trace.");
  }

  std::map<StallCause, Finding> worst;
  ByCause<std::vector<TimeRange>> stalls;
  for (Finding& finding : findings) {
    for (const auto* list : {&summary.checkpoints, &summary.unfinished_checkpoints}) {
      const auto own =
          std::ranges::find(*list, finding.checkpoint.number, &CheckpointSummary::number);
      if (own != list->end() && own->marked) finding.checkpoint_cause = own->cause;
    }
    find_cause(finding, *timeline_, summarizer.catalog());
    if (is_start_up(finding, *timeline_)) {
      if (&finding == findings.data())
        notes.emplace_back("Slow calls as the load started are left out.");
      continue;
    }
    finding.from = std::max(finding.from, summary.run.begin);
    stalls[finding.cause].push_back(finding);
    if (finding.worst.length() > worst[finding.cause].worst.length())
      worst[finding.cause] = finding;
  }
  if (!summary.header.reads_traced &&
      (worst.contains(StallCause::not_io) || worst.contains(StallCause::device))) {
    notes.emplace_back("The trace may lack reads that explain it; mount with --reads traced.");
  }
  for (const auto& [cause, finding] : worst) {
    Episode& episode =
        explanation.episodes.emplace_back(episode_of(finding, stalls[cause], *timeline_));
    describe(finding, summarizer.catalog(), names, episode);
    episode.advice = advise(finding, summary, timeline_->data_size());
  }
  std::ranges::stable_sort(explanation.episodes, std::greater(), &Episode::worst);
  if (worst.empty()) explanation.calm = calm_sentence(*timeline_);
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
