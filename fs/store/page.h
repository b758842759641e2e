// One version of one page of a file, and the pool that such pages come from.
//
// A page knows exactly which of its bytes were written, so a partial write never reads the backing
// file and never pads it.
#pragma once

#include <sys/mman.h>

#include <bitset>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <limits>
#include <memory>
#include <vector>

#include "base/processes.h"
#include "base/units.h"

namespace orderfs::fs {

class Page : public boost::intrusive::set_base_hook<
                 boost::intrusive::optimize_size<true>,
                 boost::intrusive::link_mode<boost::intrusive::normal_link>>,
             public boost::intrusive::list_base_hook<
                 boost::intrusive::link_mode<boost::intrusive::normal_link>> {
 public:
  // The version that still takes writes. It sorts after every segment.
  static constexpr std::uint64_t kDirty = std::numeric_limits<std::uint64_t>::max();

  Bytes offset = 0;                // in the file, page-aligned
  std::uint64_t version = kDirty;  // or the segment that it belongs to

  void write(unsigned at, const char* bytes, unsigned length);
  // Forgets the bytes from `at` on.
  void clip(unsigned at);

  const char* data() const { return data_; }

  // Calls visit(begin, end) for each run of written bytes, in ascending order.
  template <typename Visit>
  void for_each_run(Visit visit) const {
    if (!mask_) {
      if (begin_ < end_) visit(begin_, end_);
      return;
    }
    for (unsigned at = begin_; at < end_; ++at) {
      const unsigned start = at;
      while (at < end_ && (*mask_)[at]) ++at;
      if (at > start) visit(start, at);
    }
  }

 private:
  friend class PagePool;

  char* data_ = nullptr;  // page-aligned, as O_DIRECT needs
  unsigned begin_ = 0;
  unsigned end_ = 0;
  std::unique_ptr<std::bitset<kPageSize>> mask_;  // only when [begin_, end_) has gaps
};

using PageList = boost::intrusive::list<Page>;

// How much memory the daemon can have. If it ran out, every held byte would be lost.
// Whether this much more can be allocated now, under `ulimit -v`, `ulimit -d` and the host's rule
// for overcommitting.
inline bool can_allocate(Bytes bytes) {
  void* trial = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return trial != MAP_FAILED && ::munmap(trial, bytes) == 0;
}

// The most that held pages may take: three quarters of the host's memory, or of the limit of the
// daemon's control group. Past those the kernel refuses nothing, and kills a process instead.
inline Bytes memory_for_pages() { return memory_limit() / 4 * 3; }

// Grows to the most pages ever held at once, so steady writing allocates nothing. Not thread-safe.
class PagePool {
 public:
  explicit PagePool(Bytes limit);
  ~PagePool();

  // Whether this many pages can be taken, within the limit and with memory left for all else.
  bool make_room(std::size_t pages);
  Page& take(Bytes offset);
  void give_back(Page& page);
  Bytes in_use() const { return (capacity_ - free_.size()) * kPageSize; }

 private:
  struct Slab;

  void grow();

  const Bytes limit_;
  std::vector<std::unique_ptr<Slab>> slabs_;
  std::size_t capacity_ = 0;
  PageList free_;
};

}  // namespace orderfs::fs
