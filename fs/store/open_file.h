// A file or directory while anything needs its backing file: a handle, a waiting call or a held
// page. There is one for each inode, however many handles it has. Thread-safe.
//
// Locks are taken in this order: the names, OpenFile::gate, OpenFile::io, the engine, any other.
#pragma once

#include <atomic>
#include <memory>

#include "base/mutex.h"
#include "fs/store/backing_file.h"
#include "fs/store/kernel_pages.h"

namespace orderfs::fs {

// Failures to write a file's bytes. As on Linux, each handle's next sync reports a failure once,
// and so does a handle that is opened later if no sync has reported it yet.
class SyncErrors {
 public:
  using Cursor = std::uint64_t;  // how many failures a handle has heard of

  void note(int error) {
    const Lock lock(mutex_);
    error_ = error;
    ++count_;
  }

  Cursor cursor_for_new_handle() {
    const Lock lock(mutex_);
    return reported_;
  }

  bool has_news(const Cursor& cursor) {
    const Lock lock(mutex_);
    return cursor != count_;
  }

  // The latest failure that is news to this handle, or 0.
  int report(Cursor& cursor) {
    const Lock lock(mutex_);
    if (cursor == count_) return 0;
    cursor = reported_ = count_;
    return error_;
  }

 private:
  Mutex mutex_;
  int error_ GUARDED_BY(mutex_) = 0;
  Cursor count_ GUARDED_BY(mutex_) = 0;
  Cursor reported_ GUARDED_BY(mutex_) = 0;
};

struct OpenFile {
  OpenFile(FileId file, bool is_directory, Bytes length, std::shared_ptr<BackingFile> behind)
      : id(file), directory(is_directory), backing(std::move(behind)), size(length) {}

  void grow_to(Bytes end) {
    Bytes known = size;
    while (known < end && !size.compare_exchange_weak(known, end)) {
    }
  }

  const FileId id;
  const bool directory;
  const std::shared_ptr<BackingFile> backing;

  // Held while pages land, and across whatever else changes the backing file's size or times.
  Mutex io;
  SyncErrors errors;
  KernelPages kernel_pages;
  std::atomic<Bytes> size;  // as the application sees it: at least the backing file's
  std::atomic<unsigned> handles = 0;
  std::atomic<unsigned> mappable_handles = 0;  // those that can back a shared, writable mapping
  std::atomic<Bytes> last_write_end = 0;       // 0 before the first write

  // For the short cut (fs/shortcut/). No client reads or writes the backing file past this offset.
  std::atomic<Bytes> leased_below = 0;
  Mutex gate;  // held while that changes
};

}  // namespace orderfs::fs
