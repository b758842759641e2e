// Which clean pages a cache holds, least recently used first.
#pragma once

#include "scheduler/common/request.h"

namespace orderfs::scheduler {

// Ranges are page-aligned.
class PageLru {
 public:
  void insert(FileId file, Range range) {
    erase(file, range);
    const auto next = pages_.lower_bound({file, range.offset});
    for (Bytes offset = range.offset; offset < range.end(); offset += kPageSize) {
      Page& page = pool_.make();
      page.file = file;
      page.offset = offset;
      pages_.insert_before(next, page);
      by_use_.push_back(page);
    }
    size_ += range.length;
  }
  void erase(FileId file, Range range) {
    auto page = pages_.lower_bound({file, range.offset});
    while (page != pages_.end() && page->file == file && page->offset < range.end()) drop(*page++);
  }
  // Whether the page is here; if so, it becomes the most recently used.
  bool touch(FileId file, Bytes offset) {
    const auto page = pages_.find({file, offset});
    if (page == pages_.end()) return false;
    unlink(by_use_, *page);
    by_use_.push_back(*page);
    return true;
  }
  void trim(Bytes capacity) {
    while (size_ > capacity) drop(by_use_.front());
  }

 private:
  struct ByPage {
    using type = std::pair<FileId, Bytes>;
    type operator()(const auto& page) const { return {page.file, page.offset}; }
  };

  struct Page : TreeHook<ByPage>, ListHook<InStage> {
    FileId file = 0;
    Bytes offset = 0;
  };

  void drop(Page& page) {
    unlink(pages_, page);
    unlink(by_use_, page);
    pool_.recycle(page);
    size_ -= kPageSize;
  }

  Pool<Page> pool_;
  Tree<Page, ByPage> pages_;
  List<Page, InStage> by_use_;
  Bytes size_ = 0;
};

}  // namespace orderfs::scheduler
