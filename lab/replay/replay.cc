#include "lab/replay/replay.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "lab/replay/virtual_mount.h"
#include "stats/analysis/recorded_settings.h"
#include "stats/analysis/summary.h"

namespace orderfs::lab {
namespace {

constexpr std::string_view kProgramVersion = ORDERFS_VERSION;

std::vector<scheduler::Assignment> assignments_in(std::string_view lines) {
  std::vector<scheduler::Assignment> assignments;
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.empty()) assignments.push_back(scheduler::parse_assignment(line));
  }
  std::erase_if(assignments, [](const auto& one) { return one.key == stats::kWhatIfKey; });
  return assignments;
}

// A trace lists exactly what changed. So a controller's cache that it does not list stayed as it
// was, although a new controller.mode would otherwise give it a default size.
scheduler::Settings with_recorded(const scheduler::Settings& before,
                                  std::vector<scheduler::Assignment> changes) {
  const auto listed = [&](const std::string& key) {
    return std::ranges::count(changes, key, &scheduler::Assignment::key) != 0;
  };
  for (const auto& [key, value] : scheduler::list(before)) {
    if (!key.ends_with("controller.cache") || listed(key)) continue;
    if (listed(key.substr(0, key.rfind('.')) + ".mode")) changes.push_back({key, value});
  }
  return scheduler::with(before, changes);
}

bool needs_file(trace::Op op) {
  using trace::Op;
  return op == Op::file || op == Op::read || op == Op::write || op == Op::fsync ||
         op == Op::fdatasync || op == Op::hint || op == Op::truncate || op == Op::fallocate ||
         op == Op::remove;
}

[[noreturn]] void refuse_real_device() {
  throw UsageError(
      "device=real cannot be replayed, since only the real disk knows its timing; choose a "
      "modelled one with --profile NAME (see orderfs profiles)");
}

class Replayer {
 public:
  Replayer(const stats::Source& source, const ReplayVariant& variant, Fd output)
      : variant_(variant),
        events_(source.trace, variant.what_if),
        walk_(source.window),
        live_(source.live) {
    if (!output) return;
    trace::Header header = events_.original().header();
    header.program_version = kProgramVersion;
    header.replayed = true;
    writer_.emplace(std::move(output), header, trace::Writer::Options{.lossless = true});
  }

  // Takes the trace's settings, and returns the event after them.
  const trace::Event* start() {
    const trace::Event* event = events_.next();
    const bool has_settings = event != nullptr && event->op == trace::Op::set;
    mount(has_settings ? event->text : "");
    return has_settings ? events_.next() : event;
  }

  std::vector<std::string> idle_settings() const {
    return scheduler::idle_settings(mount_->driver.settings());
  }

  ReplayResult run() {
    const trace::Event* event = start();
    while (event != nullptr && !ends_replay(*event)) {
      take(*event);
      event = events_.next();
    }
    if (!modelled_) refuse_real_device();
    if (walk_.place() == Place::before) throw Error("the power was cut before the span begins");

    const bool crashed = event != nullptr && event->op == trace::Op::crash;
    if (walk_.place() == Place::after || (event == nullptr && live_)) {
      // The recording's figures leave out what was still dirty here, so these do too.
      if (event != nullptr) mount_->wait_for_turn({.time = walk_.end()});
      result_.replayed = mount_->tally.work;
      mount_->unmount();
    } else if (crashed) {
      mount_->wait_for_turn(*event);
      mount_->perform(*event);
      result_.replayed = mount_->tally.work;
    } else {
      mount_->unmount();
      result_.replayed = mount_->tally.work;
    }
    result_.recorded = recorded_.work;
    if (!crashed) warn_of_gaps(event == nullptr);
    if (writer_) writer_->close();
    if (writer_ && !writer_->totals().problem.empty()) {
      throw Error("cannot write the replayed trace: {}", writer_->totals().problem);
    }
    std::ranges::move(idle_settings(), std::back_inserter(result_.warnings));
    return std::move(result_);
  }

 private:
  enum class FileState : std::uint8_t { unnamed, named, removed };
  using Place = stats::WindowWalk::Place;

  // Follows the window, and starts to count at its first edge.
  bool ends_replay(const trace::Event& event) {
    const Place was = walk_.place();
    if (walk_.step(event) != was && was == Place::before) {
      mount_->wait_for_turn({.time = walk_.begin()});
      mount_->tally.work = {};
      recorded_.work = {};
      result_.most_behind = {};
    }
    return walk_.place() == Place::after || event.op == trace::Op::crash;
  }

  void mount(std::string_view recorded_settings) {
    const scheduler::Settings settings = follow(recorded_settings);
    const std::string earlier = stats::what_if_in(recorded_settings);
    const WhatIf done = parse_what_if(earlier.empty() ? "none" : earlier);
    const WhatIf& own = variant_.what_if;
    result_.what_if = WhatIf{done.sorted || own.sorted, done.combined || own.combined}.name();
    result_.source = events_.original().header().replayed ? "earlier replay" : "recorded";
    if (done.any()) result_.source += " what-if=" + earlier;
    if (writer_) {
      std::string lines = scheduler::setting_lines(settings);
      if (!result_.what_if.empty())
        lines.insert(0, fmt::format("{}={}\n", stats::kWhatIfKey, result_.what_if));
      writer_->append({.op = trace::Op::set, .text = lines});
    }
    mount_.emplace(settings, writer_ ? &*writer_ : nullptr);
  }

  // The settings to replay with, once the recording has made these changes.
  scheduler::Settings follow(std::string_view changes) {
    recorded_settings_ = with_recorded(recorded_settings_, assignments_in(changes));
    scheduler::Settings settings = scheduler::with(recorded_settings_, variant_.pinned);
    const bool real = scheduler::fastest_service(settings) == Duration::zero();
    if (real && !settings.passthrough()) refuse_real_device();
    modelled_ = modelled_ || !real;
    cache_limited_ = cache_limited_ || settings.cache.size != 0;
    return settings;
  }

  void take(const trace::Event& event) {
    recorded_.add(event);
    if (event.op == trace::Op::sample || trace::is_request(event.op)) return;
    result_.most_behind = std::max(result_.most_behind, mount_->wait_for_turn(event) - event.time);
    if (event.op == trace::Op::set) {
      const scheduler::Settings settings = follow(event.text);
      const std::string changes =
          scheduler::setting_lines(settings, scheduler::list(mount_->driver.settings()));
      if (!changes.empty()) mount_->driver.apply(settings, changes);
    } else if (file_is_usable(event)) {
      mount_->perform(event);
    }
  }

  // The model takes only files that it knows, and a trace with gaps may name others.
  bool file_is_usable(const trace::Event& event) {
    using trace::Op;
    if (event.file == 0) return !needs_file(event.op);
    FileState& state = files_[event.file];
    if (state == FileState::removed) return false;
    if (state == FileState::unnamed && event.op != Op::file) {
      mount_->perform({.op = Op::file, .file = event.file});
    }
    state = event.op == Op::remove ? FileState::removed : FileState::named;
    return true;
  }

  void warn_of_gaps(bool read_to_the_end) {
    using stats::warn_if;
    const trace::Reader& reader = events_.original();
    std::vector<std::string>& warnings = result_.warnings;
    warn_if(read_to_the_end && !reader.complete() && !live_, warnings,
            "the trace is still being written or was cut short; the replay wrote out what was held "
            "at the cut, which the recording does not show");
    warn_if(reader.header().program_version != kProgramVersion && recorded_.work.requests() > 0,
            warnings, "orderfs {} made the recording, and its model may differ from this one's",
            reader.header().program_version);
    warn_if(reader.lost_events() > 0, warnings,
            "the recording lost {} events, so their work is missing", reader.lost_events());
    warn_if(cache_limited_ && !reader.header().reads_traced, warnings,
            "cache.size is limited, but the recording lacks the reads that the kernel served; "
            "record with --reads traced");
    warn_if(variant_.what_if.any() && !events_.changed(), warnings,
            "no PostgreSQL checkpointer wrote, so the what-if changed nothing");
  }

  const ReplayVariant& variant_;
  RewrittenTrace events_;
  stats::WindowWalk walk_;
  bool live_;
  std::optional<trace::Writer> writer_;
  std::optional<VirtualMount> mount_;
  scheduler::Settings recorded_settings_;
  stats::IdTable<FileState> files_;
  bool modelled_ = false;
  bool cache_limited_ = false;
  Tally recorded_;
  ReplayResult result_{.name = variant_.name};
};

}  // namespace

std::vector<std::string> check_variant(const stats::Source& source, const ReplayVariant& variant) {
  Replayer replayer(source, variant, Fd());
  replayer.start();
  return replayer.idle_settings();
}

ReplayResult replay(const stats::Source& source, const ReplayVariant& variant, Fd output) {
  return Replayer(source, variant, std::move(output)).run();
}

}  // namespace orderfs::lab
