// One solid-state drive, as a pipeline. A command holds its entrance for a while, and leaves one
// latency after it entered, so IOPS x latency commands are served in parallel.
//
// At the entrance it pays in turn for an operation, which includes one page, and for the transfer
// of its further pages. The address does not matter, except that a command that continues the
// previous one pays for its transfer alone. A flush holds the entrance until the drive is empty,
// and then for its own time.
#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "scheduler/device/device.h"

namespace orderfs::scheduler {

class Ssd {
 public:
  static constexpr bool kRotates = false;

  explicit Ssd(const DeviceSettings& settings) : settings_(settings) {}

  void submit(Time now, const Command& command) {
    const Time start = std::max(now, entrance_free_);
    if (command.flush > Duration::zero()) {
      entrance_free_ = std::max(start, idle_from_) + command.flush;
      serve(entrance_free_, {command.tag, entrance_free_ - start});
      return;
    }
    const RatedCosts costs(settings_, command.write, command.place.length);
    const bool continues = command.place.offset == last_end_;
    const double held =
        std::max(continues ? 0 : costs.operation + costs.further_pages, costs.transfer);
    const Duration turn = from_seconds(held * settings_.slowdown);
    entrance_free_ = start + turn;
    last_end_ = command.place.end();
    serve(start + from_seconds(costs.alone * settings_.slowdown), {command.tag, turn});
  }
  Time next_event() const { return serving_.empty() ? kNever : serving_.top().due; }
  // Finishes one of the commands that are due.
  std::optional<CommandDone> advance(Time now, const Device::Habits& /*habits*/) {
    if (serving_.empty() || serving_.top().due > now) return std::nullopt;
    const CommandDone done = serving_.top().done;
    serving_.pop();
    return done;
  }

  std::size_t load() const { return serving_.size(); }
  Duration fastest_service() const {
    return scaled(std::min(settings_.read_latency, settings_.write_latency), settings_.slowdown);
  }

 private:
  struct Serving {
    Time due;
    std::uint64_t arrival;
    CommandDone done;
    bool operator>(const Serving& other) const {
      return due != other.due ? due > other.due : arrival > other.arrival;
    }
  };

  void serve(Time due, const CommandDone& done) {
    serving_.push({due, ++arrivals_, done});
    idle_from_ = std::max(idle_from_, due);
  }

  DeviceSettings settings_;
  std::priority_queue<Serving, std::vector<Serving>, std::greater<>> serving_;
  std::uint64_t arrivals_ = 0;
  Time entrance_free_;
  Time idle_from_;
  Bytes last_end_ = kEndOfFile;
};

}  // namespace orderfs::scheduler
