#include "stats/report/recording.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "stats/analysis/summarize.h"
#include "trace/names.h"

namespace orderfs::stats::report {
namespace {

// 0, 64 kB, 256 kB, 1 MB and so on.
double seek_class(Bytes distance) {
  double bound = distance == 0 ? 0 : 64 * kKiB;
  while (bound < distance) bound *= 4;
  return bound;
}

// 0.1 ms, 0.3 ms, 1 ms, 3 ms and so on.
double sync_class(Duration time) {
  double decade_ns = 1e5;
  while (3 * decade_ns < time.count()) decade_ns *= 10;
  return (time.count() <= decade_ns ? 1 : 3) * decade_ns / 1e9;
}

class Recorder {
 public:
  // `times` are those of the source's window. A run's may open just before its measurement.
  Recorder(const Source& source, const Window& times, const Detail& detail)
      : detail_(detail),
        reader_(source.trace),
        names_(postgres::RelationNames::beside(source.trace)),
        recording_(source.window.from_mark ? times.from : std::max(times.from, source.origin),
                   times.to, detail),
        summarizer_(reader_.header(), summary_options(source)),
        walk_(source.window) {}

  Recording run(const Source& source, bool explained) {
    if (explained) explain([&] { explainer_.emplace(source, reader_.header()); });
    while (const trace::Event* event = reader_.next()) take(*event);
    recording_.end = std::min(recording_.end, latest_);
    for (const postgres::Checkpoint& open : summarizer_.checkpoints().untold(last_start_)) {
      keep_phases(as_far_as_known(open));
    }
    recording_.time_bins.close(recording_.end);
    recording_.summary = summarizer_.summary(reader_.complete(), reader_.lost_events());
    if (explainer_)
      explain([this] {
        recording_.explanation = explainer_->finish(summarizer_, recording_.summary, names_);
      });
    name_files();
    return std::move(recording_);
  }

 private:
  SummaryOptions summary_options(const Source& source) {
    SummaryOptions options = SummaryOptions::of(source);
    options.names = names_;
    options.on_checkpoint = [this](const postgres::Checkpoint& seen) { keep_phases(seen); };
    return options;
  }

  // A log that cannot be read costs the explanation, and nothing else.
  void explain(auto step) try { step(); } catch (const Error& error) {
    explainer_.reset();
    recording_.explanation.calm = fmt::format("Stalls are not looked for: {}", error.what());
  }

  void take(const trace::Event& event) {
    const WindowWalk::Place place = walk_.step(event);
    summarizer_.add(event);
    if (explainer_) explain([&] { explainer_->add(event, summarizer_); });
    last_start_ = event.time;
    latest_ = std::max(latest_, event.time + event.outcome.duration);
    const Actor actor = summarizer_.catalog().actor(event);
    follow_checkpointer(event, actor);
    if (place == WindowWalk::Place::after) return;
    recording_.time_bins.add(event, actor);
    if (place == WindowWalk::Place::before || event.time < recording_.begin) return;
    recording_.clouds.add(event, actor);
    count(event, actor);
  }

  void count(const trace::Event& event, Actor actor) {
    using trace::Op;
    if ((event.op == Op::device_read || event.op == Op::device_write) && event.device == 0) {
      const std::optional<Bytes> from = std::exchange(position_, event.address + event.length);
      if (from)
        ++recording_
              .seeks[seek_class(std::max(*from, event.address) - std::min(*from, event.address))];
    } else if (trace::makes_durable(event)) {
      auto& classes = actor == Actor::wal ? recording_.wal_flushes : recording_.other_syncs;
      ++classes[sync_class(event.outcome.duration)];
    } else if (is_user_mark(event)) {
      note(event, event.text);
    } else if ((event.op == Op::set && event.time != Time()) || event.op == Op::fault ||
               event.op == Op::crash || event.op == Op::lost) {
      note(event, fmt::format("{} {}", trace::name(event.op), trim(event.text)));
    }
  }

  void note(const trace::Event& event, std::string_view text) {
    if (recording_.notes.size() == detail_.notes) {
      ++recording_.notes_left_out;
    } else {
      recording_.notes.push_back({event.time, std::string(text)});
    }
  }

  void follow_checkpointer(const trace::Event& event, Actor actor) {
    if (trace::is_request(event.op)) return;
    const bool marks = event.op == trace::Op::mark && !is_user_mark(event);
    if (marks || actor == Actor::checkpointer) checkpointer_ = event.process;
    if (checkpointer_ != event.process) return;
    const bool returned = (event.flags & trace::kUnfinished) == 0;
    checkpointer_seen_ =
        std::max(checkpointer_seen_, returned ? event.time + event.outcome.duration : Time::max());
  }

  // A trace may go on long after its checkpointer's last call: a mount outlives a killed server,
  // and a replay lasts until its devices have written what was dirty.
  postgres::Checkpoint as_far_as_known(postgres::Checkpoint open) const {
    if (open.finished) return open;
    open.end = std::clamp(checkpointer_seen_, open.begin, open.end);
    open.sync_begin = std::min(open.sync_begin, open.end);
    return open;
  }

  void keep_phases(const postgres::Checkpoint& checkpoint) {
    if (checkpoint.end <= recording_.begin || checkpoint.begin >= recording_.end) return;
    if (recording_.phases.size() <= detail_.checkpoints) recording_.phases.push_back(checkpoint);
  }

  void name_files() {
    for (const Cloud& cloud : recording_.clouds.all()) {
      for (const Cloud::Point& point : cloud.points) {
        if (recording_.files.contains(point.file)) continue;
        const Catalog::File& file = summarizer_.catalog().file(point.file);
        recording_.files[point.file] = {file, names_.describe(file.path)};
      }
    }
  }

  Detail detail_;
  trace::Reader reader_;
  postgres::RelationNames names_;
  Recording recording_;
  Summarizer summarizer_;
  WindowWalk walk_;
  std::optional<Explainer> explainer_;
  Time last_start_;
  Time latest_;
  std::optional<ProcessId> checkpointer_;
  Time checkpointer_seen_;         // the end of its latest call
  std::optional<Bytes> position_;  // of the data device
};

}  // namespace

// Each divisor is the size of one item in the report, divided by the fraction of the run's share
// that such items may take.
Detail::Detail(Bytes share)
    : size(share),
      points(std::min<Bytes>(share / 14, 300'000)),
      bins(std::clamp<Bytes>(share / 200, 32, 8192)),
      checkpoints(std::clamp<Bytes>(share / 4000, 2, 1000)),
      notes(std::clamp<Bytes>(share / 4000, 2, 500)),
      stalls(std::clamp<Bytes>(share / 16'000, 1, 5)) {}

Recording record(const Source& source, const Detail& detail, bool explained) {
  return Recorder(source, timed_window(source), detail).run(source, explained);
}

}  // namespace orderfs::stats::report
