// Which bytes of one file may be stale in the kernel's cache. Thread-safe.
//
// The kernel drops a page before a write that goes past its cache, but a mapping can fetch the page
// again before that write arrives. If the mapping then dirties it, the whole page is written back,
// and its old bytes would undo the write. So we keep the ranges that were written past the cache
// since it last got them, and take no byte of those from a mapping.
#pragma once

#include <map>
#include <vector>

#include "base/io.h"
#include "base/mutex.h"

namespace orderfs::fs {

class KernelPages {
 public:
  // Keeps other claims off a range from before its bytes move until after. It is taken before any
  // lock, and must end before the call is answered.
  class Claim {
   public:
    Claim(KernelPages& pages, Range range);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { end(); }

    void note_cached();    // the kernel's cache is getting the newest bytes
    void note_bypassed();  // they are being written past it
    std::vector<Range> stale() const;
    void end();

   private:
    KernelPages* pages_;
    Range range_;
  };

 private:
  void remove_stale(Range range) REQUIRES(mutex_);

  Mutex mutex_;
  Condition claim_ended_;
  std::vector<Range> claims_ GUARDED_BY(mutex_);
  bool any_cached_ GUARDED_BY(mutex_) = false;
  std::map<Bytes, Bytes> stale_ GUARDED_BY(mutex_);  // the start of each range, by its end
};

}  // namespace orderfs::fs
