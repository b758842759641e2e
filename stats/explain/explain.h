// Why a load stalled (docs/guide/explain.md). It takes one pass, beside the statistics:
//
//   events, pgbench's logs ─► Timeline ─► periods ─► a Finding for each ─► episodes, in words
//
// The timeline has a bounded size and judges nothing. All judging comes after the last event, when
// it is known what is usual. Times are on the trace's clock, as in the statistics.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stats/analysis/summarize.h"

namespace orderfs::stats {

struct TimeRange {
  Time from;
  Time to;

  Duration length() const { return to - from; }
};

// The stalls that have one cause. Its own range, its times and its sentences are the worst one's.
struct Episode : TimeRange {
  std::vector<TimeRange> stalls;  // all of them, in order of time
  std::optional<Duration> every;  // if they come at a steady pace
  std::string waited;             // "commits", "transactions", "reads", ...
  Duration worst{};
  Duration usual{};
  double slow_share = 0;  // their part of all the slow ones of `waited`

  std::string cause;  // "bulk-wal", ...
  std::string who;
  std::string limit;
  bool thin = false;                // the evidence is, and a sentence says why
  std::vector<std::string> advice;  // KEY=VALUE in an experiment's keys, the most promising first

  // What happened, and then why. They hold users' text as it is, so escape them.
  std::vector<std::string> sentences;

  // "Try: A, or B.", or "" without advice.
  std::string advice_sentence() const;
};

struct Explanation {
  std::vector<Episode> episodes;   // worst first
  std::string calm;                // without an episode, a sentence that says what was looked at
  std::vector<std::string> notes;  // about what was left out, or could not be used
};

// What the user has beside the trace. A run's own logs are taken where these name none.
struct ExplainLogs {
  std::filesystem::path server;
  std::vector<std::filesystem::path> latency;
};

namespace explain {
class Timeline;
}

// For a caller that reads the trace itself. Not thread-safe. All of it throws Error for a log that
// cannot be read.
class Explainer {
 public:
  Explainer(const Source& source, const trace::Header& header, ExplainLogs logs = {});
  ~Explainer();

  // Takes every event, inside the window or not, just after `summarizer` has.
  void add(const trace::Event& event, const Summarizer& summarizer);
  // Once, after the last event. `summary` is the summarizer's.
  Explanation finish(const Summarizer& summarizer, const Summary& summary,
                     const postgres::RelationNames& names);

 private:
  ExplainLogs logs_;
  std::unique_ptr<explain::Timeline> timeline_;
};

struct Explained {
  Summary summary;
  Explanation explanation;
};

// Reads the source once. Without `names` it takes those beside the trace. Throws Error.
Explained explain_source(const Source& source, const ExplainLogs& logs = {},
                         const std::filesystem::path& names = {});

}  // namespace orderfs::stats
