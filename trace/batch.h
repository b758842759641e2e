// The content of one chunk, in memory. Its storage is reserved once, so adding never allocates
// and never moves the texts and gauges that its events point to.
#pragma once

#include <string>
#include <vector>

#include "trace/event.h"
#include "trace/limits.h"

namespace orderfs::trace {

// The outcome of an event that an earlier chunk holds as unfinished.
struct DeferredOutcome {
  std::uint64_t number = 0;  // of that event
  Outcome outcome;
};

// Whether later events can't be understood without this one.
constexpr bool is_essential(Op op) {
  return op == Op::file || op == Op::process || op == Op::mark || op == Op::set ||
         op == Op::fault || op == Op::crash;
}

class Batch {
 public:
  static constexpr std::size_t kMaxEvents = 8192;  // also of deferred outcomes

  Batch() {
    events.reserve(kMaxEvents);
    deferred.reserve(kMaxEvents);
    texts_.reserve(kTextBytes + kMaxText);
    gauges_.reserve(kMaxGauges);
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  bool empty() const { return events.empty() && deferred.empty(); }
  // A batch that isn't full has room for a note of loss, any one event and one outcome.
  bool full() const {
    return events.size() + 2 > kMaxEvents || deferred.size() == kMaxEvents ||
           texts_.size() > kTextBytes || gauges_.size() == kMaxGauges;
  }

  Event& add(const Event& event) {
    Event& copy = events.emplace_back(event);
    if (!event.text.empty()) {
      const std::size_t start = texts_.size();
      texts_ += event.text.substr(0, kMaxText);
      copy.text = std::string_view(texts_).substr(start);
    }
    if (event.gauges != nullptr) copy.gauges = &gauges_.emplace_back(*event.gauges);
    return copy;
  }

  void clear() {
    events.clear();
    deferred.clear();
    texts_.clear();
    gauges_.clear();
  }

  std::uint64_t first_number = 0;  // events are numbered as they are accepted, from 0
  std::vector<Event> events;
  std::vector<DeferredOutcome> deferred;

 private:
  static constexpr std::size_t kTextBytes = 192 * kKiB;
  static constexpr std::size_t kMaxGauges = 1024;

  std::string texts_;
  std::vector<Gauges> gauges_;
};

}  // namespace orderfs::trace
