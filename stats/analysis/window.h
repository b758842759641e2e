// The part of a trace that a command looks at, which --from and --to choose.
#pragma once

#include <optional>
#include <string>

#include "control/protocol.h"
#include "trace/event.h"

namespace orderfs::stats {

// Each edge is a user's mark, or else a time. An event at the first edge is inside, and one at the
// second is not.
struct Window {
  std::optional<std::string> from_mark;  // the first with this text
  std::optional<std::string> to_mark;    // the first with this text inside the window
  Time from;
  Time to = Time::max();

  bool starts_late() const { return from_mark || from != Time(); }
};

inline bool is_user_mark(const trace::Event& event) {
  return event.op == trace::Op::mark && event.detail == ORDERFS_MARK_USER;
}

// Follows a trace's events into the window and out of it.
class WindowWalk {
 public:
  enum class Place : std::uint8_t { before, inside, after };

  explicit WindowWalk(Window window) : window_(std::move(window)) {}

  // Takes every event, and says where it lies. One step may pass over the whole window.
  Place step(const trace::Event& event) {
    const bool stays =
        place_ == Place::inside && event.time < window_.to && event.op != trace::Op::mark;
    if (!stays) look_for_edges(event);
    return place_;
  }

  Place place() const { return place_; }
  const Window& window() const { return window_; }
  // The times of the edges, once they have been passed. Until then, end() is Time::max().
  Time begin() const { return begin_; }
  Time end() const { return end_; }

  // After the last event: throws Error if the trace has no such window.
  void check_found() const;

 private:
  void look_for_edges(const trace::Event& event);

  Window window_;
  Place place_ = window_.starts_late() ? Place::before : Place::inside;
  Time begin_;
  Time end_ = Time::max();
  Time latest_;  // of the events before the window
};

}  // namespace orderfs::stats
