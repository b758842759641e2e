#include "fs/store/page.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cstring>

namespace orderfs::fs {

void Page::write(unsigned at, const char* bytes, unsigned length) {
  assert(version == kDirty && length > 0 && at + length <= kPageSize);
  std::memcpy(data_ + at, bytes, length);
  const unsigned end = at + length;
  if (begin_ == end_ || (at <= begin_ && end >= end_)) {
    begin_ = at;
    end_ = end;
    mask_.reset();
    return;
  }
  if (!mask_ && (at > end_ || end < begin_)) {
    mask_ = std::make_unique<std::bitset<kPageSize>>();
    for (unsigned i = begin_; i < end_; ++i) mask_->set(i);
  }
  if (mask_) {
    for (unsigned i = at; i < end; ++i) mask_->set(i);
  }
  begin_ = std::min(begin_, at);
  end_ = std::max(end_, end);
}

void Page::clip(unsigned at) {
  if (mask_) {
    for (unsigned i = at; i < end_; ++i) mask_->reset(i);
  }
  end_ = std::min(end_, at);
  begin_ = std::min(begin_, end_);
}

// The size of a huge page, so that filling it costs one fault where the host allows that.
struct PagePool::Slab {
  static constexpr std::size_t kPages = 512;

  Slab() {
    void* mapped = ::mmap(nullptr, kPages * kPageSize, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    ::madvise(mapped, kPages * kPageSize, MADV_HUGEPAGE);
    memory = static_cast<char*>(mapped);
  }
  ~Slab() { ::munmap(memory, kPages * kPageSize); }

  char* memory;
  std::array<Page, kPages> pages;
};

PagePool::PagePool(Bytes limit) : limit_(limit) {}
PagePool::~PagePool() = default;

bool PagePool::make_room(std::size_t pages) {
  // The trace, the threads and the model's record of each page need memory too.
  constexpr Bytes kForAllElse = 48 * kMiB;
  if (in_use() + pages * kPageSize > limit_) return false;
  while (free_.size() < pages) {
    if (!can_allocate(kForAllElse + capacity_ * kPageSize / 8)) return false;
    grow();
  }
  return true;
}

void PagePool::grow() {
  Slab& slab = *slabs_.emplace_back(std::make_unique<Slab>());
  for (std::size_t i = 0; i < Slab::kPages; ++i) {
    slab.pages[i].data_ = slab.memory + i * kPageSize;
    free_.push_back(slab.pages[i]);
  }
  capacity_ += Slab::kPages;
}

Page& PagePool::take(Bytes offset) {
  if (free_.empty()) grow();
  Page& page = free_.front();
  free_.pop_front();
  page.offset = offset;
  page.version = Page::kDirty;
  return page;
}

void PagePool::give_back(Page& page) {
  page.begin_ = page.end_ = 0;
  page.mask_.reset();
  free_.push_front(page);
}

}  // namespace orderfs::fs
