// A backing file on the host's filesystem. Thread-safe.
//
// All handles of an inode share one descriptor. A transfer whose Access is not the default goes
// through a further descriptor that has those flags and that advice, so it has the effect that it
// would have had without the mount.
#pragma once

#include <map>

#include "fs/store/backing_file.h"
#include "fs/store/reservation.h"

namespace orderfs::fs {

class HostFile final : public BackingFile {
 public:
  // `status` is that of `fd`.
  HostFile(Fd fd, const struct stat& status, HostFilesystems& filesystems);

  int descriptor() const { return fd_.get(); }
  // A new descriptor, or none if the host refuses such access. `mode` is one of O_ACCMODE.
  Fd reopen(int mode, Access access) const;
  // A failed writeback that the shared descriptor has not reported yet, or 0. It does not wait.
  int take_writeback_error();

  Transfer read(Bytes offset, std::span<char> out, Access access,
                const std::function<void()>& before_waiting) override;
  Transfer write(Bytes offset, std::span<const char> bytes, bool direct) override;
  int write_pages(const PageList& pages, bool direct) override;
  int reserve(Range pages) override { return reservation_.reserve(fd_.get(), pages); }
  int sync(SyncScope scope) override;
  int hint(const Hint& hint) override;
  int truncate(Bytes size) override;
  int fallocate(int mode, Range range) override;
  int set_times(const timespec (&times)[2]) override;
  int stat(struct stat& status) override;
  int seek(Bytes& place, int whence) override;

 private:
  // `mode` is O_RDONLY or O_WRONLY. Gives the shared descriptor if the host refuses such access.
  // When descriptors are short, `temporary` owns the result.
  int descriptor_for(int mode, Access access, Fd& temporary);

  const KeptFd fd_;
  HostFilesystems& filesystems_;
  Reservation reservation_;
  Mutex mutex_;
  std::map<std::pair<int, std::uint32_t>, KeptFd> variants_
      GUARDED_BY(mutex_);  // by mode and Access
};

}  // namespace orderfs::fs
