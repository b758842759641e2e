// How long after the model's time the replies went out, in constant memory. Not thread-safe.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.h"

namespace orderfs::fs {

class Lateness {
 public:
  void add(Duration late) {
    const double nanoseconds = std::max(1.0, static_cast<double>(late.count()));
    ++buckets_[static_cast<std::size_t>(std::log2(nanoseconds) * kPerDoubling)];
    ++count_;
    max_ = std::max(max_, late);
  }

  std::uint64_t count() const { return count_; }
  Duration max() const { return max_; }

  // Rounded up, by less than 5%.
  Duration quantile(double share) const {
    std::uint64_t seen = 0;
    for (std::size_t i = 0; i < buckets_.size(); ++i) {
      seen += buckets_[i];
      if (static_cast<double>(seen) < share * static_cast<double>(count_)) continue;
      const double bound = std::exp2(static_cast<double>(i + 1) / kPerDoubling);
      return std::min(max_, from_seconds(bound / 1e9));
    }
    return max_;
  }

 private:
  static constexpr std::size_t kPerDoubling = 16;

  std::array<std::uint64_t, 64 * kPerDoubling> buckets_{};
  std::uint64_t count_ = 0;
  Duration max_{};
};

}  // namespace orderfs::fs
