// Percentiles of any number of durations, in bounded memory. Not thread-safe.
//
// Each doubling of the duration has 2^bits classes, and a class remembers its largest value. So a
// percentile is always a duration that occurred, and at most 2^-bits above the true one.
#pragma once

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdint>
#include <vector>

#include "base/units.h"

namespace orderfs {

class Histogram {
 public:
  // Exact to four digits, so that comparing two arms never compares their rounding. It takes 2 MB.
  static Histogram fine() {
    Histogram histogram;
    histogram.bits_ = 13;
    return histogram;
  }

  // A negative duration counts as zero.
  void add(Duration duration) {
    duration = std::max(duration, Duration::zero());
    const auto value = static_cast<std::uint64_t>(duration.count());
    const int shift = std::max(0, static_cast<int>(std::bit_width(value)) - bits_ - 1);
    const std::size_t index = (static_cast<std::size_t>(shift) << bits_) + (value >> shift);
    if (index >= classes_.size()) classes_.resize(index + 1);
    ++classes_[index].count;
    classes_[index].largest = std::max(classes_[index].largest, duration);
    ++count_;
    add_time(total_, duration);
  }

  Histogram& operator+=(const Histogram& other) {
    assert(bits_ == other.bits_);
    classes_.resize(std::max(classes_.size(), other.classes_.size()));
    for (std::size_t i = 0; i < other.classes_.size(); ++i) {
      classes_[i].count += other.classes_[i].count;
      classes_[i].largest = std::max(classes_[i].largest, other.classes_[i].largest);
    }
    count_ += other.count_;
    add_time(total_, other.total_);
    return *this;
  }

  std::uint64_t count() const { return count_; }
  Duration total() const { return total_; }
  Duration mean() const { return total_ / std::max<std::int64_t>(count_, 1); }
  Duration max() const { return classes_.empty() ? Duration::zero() : classes_.back().largest; }

  // By nearest rank: 500 gives the median. Zero if nothing was added.
  Duration permille(std::uint64_t wanted) const {
    const std::uint64_t rank = std::max<std::uint64_t>(1, (count_ * wanted + 999) / 1000);
    std::uint64_t seen = 0;
    for (const Class& each : classes_) {
      seen += each.count;
      if (seen >= rank) return each.largest;
    }
    return max();
  }

 private:
  struct Class {
    std::uint64_t count = 0;
    Duration largest{};
  };

  int bits_ = 6;                // 1.6%
  std::vector<Class> classes_;  // the last one is never empty
  std::uint64_t count_ = 0;
  Duration total_{};
};

}  // namespace orderfs
