// Linux's readahead, for one file: a window that doubles while reading stays sequential, and is
// renewed when the reader is halfway through it.
#pragma once

#include "scheduler/ranges.h"

namespace orderfs::scheduler {

class Readahead {
 public:
  // The window's limit, in units of cache.readahead: 0 after POSIX_FADV_RANDOM, and 2 after
  // POSIX_FADV_SEQUENTIAL.
  void set_eagerness(std::uint8_t eagerness) { eagerness_ = eagerness; }

  // What to read besides `pages`.
  Range after(Range pages, Bytes setting) {
    // Small reads come back to their last page.
    const bool sequential = pages.offset == next_ || pages.offset + kPageSize == next_;
    next_ = pages.end();
    if (!sequential) {
      window_ = 0;
      end_ = 0;
      return {};
    }
    const Bytes start = std::max(end_, next_);
    if (start - next_ > window_ / 2) return {};
    window_ = std::min(2 * std::max(window_, pages.length), page_floor(setting * eagerness_));
    end_ = start + window_;
    return {start, window_};
  }

 private:
  Bytes next_ = 0;
  Bytes end_ = 0;
  Bytes window_ = 0;
  std::uint8_t eagerness_ = 1;
};

}  // namespace orderfs::scheduler
