#include "stats/analysis/stretches.h"

namespace orderfs::stats {
namespace {

constexpr std::size_t kMostSegments = 2000;
constexpr std::size_t kLongestLabel = 1024;

}  // namespace

Stretches::Stretches(Window window, const Catalog& catalog, Ledger& ledger,
                     CheckpointListener listener)
    : walk_(std::move(window)),
      checkpoints_(
          catalog, ledger, [this] { return inside() ? std::optional(origin()) : std::nullopt; },
          std::move(listener)) {
  if (inside()) open_window(Segment::Start::beginning, "");
}

void Stretches::cross_edges(Place was, const trace::Event& event) {
  if (was == Place::before) {
    now_ = walk_.begin();
    if (walk_.window().from_mark) {
      mark_serial_ = serial_ + 1;
      mark_time_ = now_;
      open_window(Segment::Start::mark, event.text);
    } else {
      open_window(Segment::Start::beginning, "");
    }
  }
  if (walk_.place() == Place::after) {
    end_ = walk_.end();
    checkpoints_.close_window(end_);
  }
}

void Stretches::add_user_mark(std::string_view text) {
  if (!inside() || mark_serial_ == serial_) return;
  mark_serial_ = serial_;
  mark_time_ = now_;
  start_segment(Segment::Start::mark, text);
}

void Stretches::add_settings(std::string_view lines) {
  const bool first = settings_.all().empty();
  const std::string changes = settings_.apply(lines);
  if (!inside()) return;
  if (first) first_settings_ = settings_.all();
  if (!first && !changes.empty()) name_change(changes);
  note_settings();
}

void Stretches::add_sample(const Gauges& gauges) {
  const Bytes absorbed = gauges.absorbed - std::min(gauges.absorbed, gauges_.absorbed);
  each_span([&](Span& span) { span.add_sample(gauges.dirty, absorbed); });
  gauges_ = gauges;
}

void Stretches::open_window(Segment::Start start, std::string_view text) {
  end_ = now_;
  first_settings_ = settings_.all();
  run_.emplace(Span::kWindowSlot, origin());
  start_segment(start, text);
  note_settings();
}

void Stretches::start_segment(Segment::Start start, std::string_view text) {
  if (segments_.size() == kMostSegments) {
    ++segments_left_out_;
    return;
  }
  if (!segments_.empty()) segments_.back().figures = segment_span().figures(now_);
  segments_.push_back(
      {start, std::string(text.substr(0, kLongestLabel)), std::string(settings_.policy())});
  if (segments_.size() > 1) segment_span_.emplace(Span::kSegmentSlot, origin());
}

// `orderfs set --mark` records its mark and then, at the same instant, its change. They start one
// segment, with the new settings.
void Stretches::name_change(const std::string& changes) {
  const bool has_mark = mark_serial_ != 0 && mark_serial_ + 1 == serial_ && mark_time_ == now_;
  if (!has_mark) start_segment(Segment::Start::set, changes);
  if (segments_left_out_ != 0) return;
  segments_.back().changes = changes.substr(0, kLongestLabel);
  if (!has_mark) return;
  if (segment_span_) {
    segment_span_.emplace(Span::kSegmentSlot, origin());
  } else {
    run_.emplace(Span::kWindowSlot, origin());
    first_settings_ = settings_.all();
  }
}

void Stretches::note_settings() {
  if (segments_left_out_ == 0) segments_.back().policy = settings_.policy();
  if (settings_.modelled()) each_span([](Span& span) { span.note_model(); });
  backing_cache_ = backing_cache_ || settings_.backing_cache();
}

void Stretches::describe(Summary& summary) const {
  walk_.check_found();
  summary.settings = first_settings_;
  summary.backing_cache = backing_cache_;
  summary.run = run_->figures(end_);
  summary.segments = segments_;
  summary.segments.back().figures = segment_span().figures(end_);
  warn_if(segments_left_out_ != 0, summary.warnings,
          "The last of the {} segments runs on through {} more marks and changes of settings.",
          kMostSegments, segments_left_out_);
  checkpoints_.describe(summary);
}

}  // namespace orderfs::stats
