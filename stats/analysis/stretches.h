// Cuts a trace into the stretches that get figures of their own: the window, its segments and its
// checkpoints. It opens and closes a Span for each.
#pragma once

#include <cassert>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stats/analysis/checkpoints.h"
#include "stats/analysis/ledger.h"
#include "stats/analysis/recorded_settings.h"
#include "stats/analysis/span.h"
#include "stats/analysis/summary.h"
#include "stats/analysis/window.h"

namespace orderfs::stats {

class Stretches {
 public:
  Stretches(Window window, const Catalog& catalog, Ledger& ledger, CheckpointListener listener);

  // Every event comes here first.
  void advance(const trace::Event& event) {
    assert(event.time >= now_);
    if (const Place was = walk_.place(); walk_.step(event) != was) cross_edges(was, event);
    ++serial_;
    now_ = event.time;
    if (inside()) end_ = std::max(end_, event.time + event.outcome.duration);
  }
  void add_user_mark(std::string_view text);
  void add_settings(std::string_view lines);
  void add_sample(const Gauges& gauges);

  template <typename Action>
  void each_span(Action action) {
    if (!inside()) return;
    action(*run_);
    if (segment_span_) action(*segment_span_);
    checkpoints_.each_span(action);
  }

  bool inside() const { return walk_.place() == Place::inside; }
  std::uint64_t serial() const { return serial_; }  // of the latest event
  Checkpoints& checkpoints() { return checkpoints_; }
  const RecordedSettings& settings() const { return settings_; }

  // Fills in the settings, the stretches, and the warnings about their limits. Throws Error if
  // the window has not come.
  void describe(Summary& summary) const;

 private:
  using Place = WindowWalk::Place;

  Span::Origin origin() const { return {now_, serial_, settings_.modelled(), gauges_.dirty}; }
  void cross_edges(Place was, const trace::Event& event);
  void open_window(Segment::Start start, std::string_view text);
  void start_segment(Segment::Start start, std::string_view text);
  void name_change(const std::string& changes);
  const Span& segment_span() const { return segment_span_ ? *segment_span_ : *run_; }
  void note_settings();

  WindowWalk walk_;
  std::uint64_t serial_ = 0;
  std::uint64_t mark_serial_ = 0;  // of the latest mark that started a segment
  Time mark_time_;
  Time now_;
  Time end_;
  Gauges gauges_;

  RecordedSettings settings_;
  std::map<std::string, std::string> first_settings_;  // at the start of the window
  bool backing_cache_ = false;

  std::optional<Span> run_;
  std::optional<Span> segment_span_;  // none in the first segment, whose figures are the window's
  std::vector<Segment> segments_;     // the last is open
  std::uint64_t segments_left_out_ = 0;

  Checkpoints checkpoints_;
};

}  // namespace orderfs::stats
