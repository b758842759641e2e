// A descriptor that the daemon keeps from one call to the next. These are counted, so that the
// daemon can act before it reaches its limit.
#pragma once

#include <sys/resource.h>

#include <atomic>

#include "base/fd.h"

namespace orderfs::fs {

class KeptFd {
 public:
  explicit KeptFd(Fd fd) : fd_(std::move(fd)) { ++count_; }
  ~KeptFd() { --count_; }

  int get() const { return fd_.get(); }

  // Whether the limit leaves room to keep one more.
  static bool has_room() { return count_ + kOwnDescriptors < limit(); }
  // Whether it leaves room for one that only saves time.
  static bool has_plenty() { return 2 * count_ + kOwnDescriptors < limit(); }

 private:
  // What the daemon needs for itself: /dev/fuse, the trace, walks of paths, /proc.
  static constexpr std::size_t kOwnDescriptors = 40;

  static std::size_t limit() {
    rlimit descriptors{};
    ::getrlimit(RLIMIT_NOFILE, &descriptors);
    return descriptors.rlim_cur;
  }

  static inline std::atomic<std::size_t> count_ = 0;
  Fd fd_;
};

}  // namespace orderfs::fs
