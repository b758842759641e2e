// From a trace to its Summary, in one pass.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "postgres/relation_names.h"
#include "stats/analysis/catalog.h"
#include "stats/analysis/checkpoints.h"
#include "stats/analysis/source.h"
#include "stats/analysis/summary.h"
#include "trace/reader.h"

namespace orderfs::stats {

struct SummaryOptions {
  // The edges of the window, as in Window.
  std::optional<std::string> from_mark;
  std::optional<std::string> to_mark;
  Time from;
  Time to = Time::max();
  // If unset, summarize() and Follower read the names file beside the trace.
  std::optional<postgres::RelationNames> names;
  CheckpointListener on_checkpoint;
  RoleRules roles;
  bool live = false;      // the trace is that of a running mount
  bool shrunken = false;  // or of a shrunken run

  static SummaryOptions of(const Source& source);
};

// For a caller that reads the trace itself. Not thread-safe.
class Summarizer {
 public:
  explicit Summarizer(const trace::Header& header, SummaryOptions options = {});
  ~Summarizer();

  // Events as a reader gives them: in order of time, and inside trace/limits.h.
  void add(const trace::Event& event);

  // As of the last event.
  const Catalog& catalog() const;
  const Checkpoints& checkpoints() const;

  // Of the events so far; more may follow. Throws Error if the window has not come.
  Summary summary(bool complete, std::uint64_t lost_events) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Sees every event, inside the window or not, just after the summarizer has.
using EventListener = std::function<void(const trace::Event&, const Summarizer&)>;

// Throws Error.
Summary summarize(const std::filesystem::path& trace, SummaryOptions options = {},
                  const EventListener& listener = {});
Summary summarize(const Source& source);

// Follows a trace that is still being written. Each call reads only what is new, so a call that was
// still waiting at the previous one has no latency. Throws Error.
class Follower {
 public:
  explicit Follower(const std::filesystem::path& trace);
  Summary catch_up();

 private:
  trace::Reader reader_;
  Summarizer summarizer_;
};

}  // namespace orderfs::stats
