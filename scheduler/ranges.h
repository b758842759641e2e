// Arithmetic on ranges and times that several stages share.
#pragma once

#include <iterator>

#include "base/io.h"

namespace orderfs::scheduler {

constexpr Bytes page_floor(Bytes offset) { return offset - offset % kPageSize; }
constexpr Bytes page_ceil(Bytes offset) { return page_floor(offset + kPageSize - 1); }

// Empty if `end` is not past `start`.
constexpr Range between(Bytes start, Bytes end) { return {start, end > start ? end - start : 0}; }
constexpr Range overlap(Range a, Range b) {
  return between(std::max(a.offset, b.offset), std::min(a.end(), b.end()));
}

constexpr Range pages_touched(Range range) {
  return range.length == 0 ? Range{} : between(page_floor(range.offset), page_ceil(range.end()));
}
constexpr Range pages_inside(Range range) {
  const Bytes end = range.end() >= kEndOfFile ? page_ceil(kEndOfFile) : page_floor(range.end());
  return between(page_ceil(range.offset), end);
}

inline constexpr Range kAllPages = pages_inside(Range::from(0));

struct ByOffset {
  using type = Bytes;
  type operator()(const auto& entry) const { return entry.range.offset; }
};

// In a tree of disjoint ranges, the first that ends after `offset`.
template <typename Tree>
auto first_past(Tree& tree, Bytes offset) {
  auto next = tree.upper_bound(offset);
  if (next != tree.begin()) {
    if (auto previous = std::prev(next); previous->range.end() > offset) return previous;
  }
  return next;
}

// The same if it starts inside or before `range`, else null.
template <typename Tree>
auto* first_within(Tree& tree, Range range) {
  const auto entry = first_past(tree, range.offset);
  const bool found = range.length > 0 && entry != tree.end() && entry->range.offset < range.end();
  return found ? &*entry : nullptr;
}

// The time of an event that is not coming.
inline constexpr Time kNever = Time::max();

constexpr Duration scaled(Duration duration, double factor) {
  return from_seconds(to_seconds(duration) * factor);
}

// Finds who holds most of the bytes, if anyone does, in constant space (Boyer and Moore).
class Majority {
 public:
  void add(ProcessId process, Bytes bytes) {
    if (process == leader_) {
      lead_ += bytes;
    } else if (bytes > lead_) {
      leader_ = process;
      lead_ = bytes - lead_;
    } else {
      lead_ -= bytes;
    }
  }
  void add(const Majority& other) { add(other.leader_, other.lead_); }
  ProcessId leader() const { return leader_; }

 private:
  ProcessId leader_ = 0;
  Bytes lead_ = 0;
};

}  // namespace orderfs::scheduler
