// A file in the backing directory, as the engine sees it. The daemon has HostFile, and the engine's
// tests have files in memory. Thread-safe. An int result is 0 or an errno value.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <functional>
#include <span>

#include "base/io.h"
#include "fs/store/page.h"

namespace orderfs::fs {

enum class SyncScope : std::uint8_t { none, data, file, filesystem };

// What Linux keeps for each open file and applies to its transfers. It fits one atomic word.
struct alignas(4) Access {
  bool direct = false;                       // O_DIRECT
  bool no_atime = false;                     // O_NOATIME
  bool no_reuse = false;                     // POSIX_FADV_NOREUSE
  std::uint8_t pattern = POSIX_FADV_NORMAL;  // or _RANDOM or _SEQUENTIAL
  bool operator==(const Access&) const = default;
};

// Whether this advice of posix_fadvise is about the open file, and not about a range.
constexpr bool is_about_handle(unsigned advice) {
  return advice != POSIX_FADV_WILLNEED && advice != POSIX_FADV_DONTNEED;
}

// A call of sync_file_range or posix_fadvise.
struct Hint {
  Range range;  // a length of 0 runs to the end of the file
  bool fadvise = false;
  unsigned argument = 0;  // the flags, or the advice
};

struct Transfer {
  Bytes bytes = 0;
  int error = 0;
};

class BackingFile {
 public:
  virtual ~BackingFile() = default;

  // Stops short at the end of the file. Calls `before_waiting` if the host has to read its disk.
  virtual Transfer read(Bytes offset, std::span<char> out, Access access,
                        const std::function<void()>& before_waiting) = 0;
  virtual Transfer write(Bytes offset, std::span<const char> bytes, bool direct) = 0;
  // Writes the pages in the order of the list, and stops at the first failure. With `direct` they
  // go to the host's disk now, and not when its page cache chooses.
  virtual int write_pages(const PageList& pages, bool direct) = 0;
  // Makes sure that the disk will have room for a later write_pages() of these pages.
  virtual int reserve(Range pages) = 0;

  virtual int sync(SyncScope scope) = 0;
  virtual int hint(const Hint& hint) = 0;

  virtual int truncate(Bytes size) = 0;
  virtual int fallocate(int mode, Range range) = 0;
  virtual int set_times(const timespec (&times)[2]) = 0;
  virtual int stat(struct stat& status) = 0;
  // SEEK_DATA or SEEK_HOLE from `place`, which it moves.
  virtual int seek(Bytes& place, int whence) = 0;
};

}  // namespace orderfs::fs
