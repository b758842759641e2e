#include "fs/store/host_file.h"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <climits>
#include <cstring>

namespace orderfs::fs {
namespace {

int error_of(long result) { return result < 0 ? errno : 0; }

// Memory of this thread's that O_DIRECT accepts. It lasts until the next call.
std::span<char> aligned_buffer(std::size_t size) {
  struct alignas(kPageSize) Block {
    char bytes[kPageSize];
  };
  thread_local std::vector<Block> blocks;
  blocks.resize(std::max<std::size_t>(blocks.size(), size / kPageSize + 1));
  return {reinterpret_cast<char*>(blocks.data()), size};
}

Transfer write_parts(int fd, Bytes offset, std::span<const iovec> parts) {
  Transfer done;
  for (std::size_t into_first = 0; !parts.empty();) {
    const iovec first = parts.front();
    const Bytes at = offset + done.bytes;
    const ssize_t written = into_first > 0 || parts.size() == 1
                                ? ::pwrite(fd, static_cast<char*>(first.iov_base) + into_first,
                                           first.iov_len - into_first, at)
                                : ::pwritev(fd, parts.data(), static_cast<int>(parts.size()), at);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return {done.bytes, written < 0 ? errno : EIO};
    done.bytes += written;
    into_first += written;
    for (; !parts.empty() && into_first >= parts.front().iov_len; parts = parts.subspan(1)) {
      into_first -= parts.front().iov_len;
    }
  }
  return done;
}

Transfer write_bytes(int fd, Bytes offset, std::span<const char> bytes) {
  const iovec part{const_cast<char*>(bytes.data()), bytes.size()};
  return write_parts(fd, offset, {&part, bytes.empty() ? 0U : 1U});
}

Transfer read_cached(int fd, Bytes offset, std::span<char> out,
                     const std::function<void()>& before_waiting) {
  Transfer done;
  int flags = RWF_NOWAIT;
  while (done.bytes < out.size()) {
    const iovec rest{&out[done.bytes], out.size() - done.bytes};
    const ssize_t got = ::preadv2(fd, &rest, 1, offset + done.bytes, flags);
    if (got > 0) {
      done.bytes += got;
    } else if (flags != 0) {
      // Without waiting, some kernels report an uncached page as the end of the file.
      if (got < 0 && errno == EAGAIN) before_waiting();
      flags = 0;
    } else if (got == 0) {
      break;
    } else if (errno != EINTR) {
      return {done.bytes, errno};
    }
  }
  return done;
}

// Calls write(range, parts) for each run of neighbouring bytes, and stops at the first failure, so
// that a newer version of a page never passes an older one.
template <typename Write>
int for_each_neighbourhood(const PageList& pages, Write write) {
  std::array<iovec, IOV_MAX> parts;
  std::size_t count = 0;
  Range run;
  int error = 0;
  const auto flush = [&] {
    if (count > 0 && error == 0) error = write(run, std::span(parts).first(count));
    count = 0;
  };
  for (const Page& page : pages) {
    page.for_each_run([&](unsigned begin, unsigned end) {
      if (page.offset + begin != run.end() || count == parts.size()) flush();
      if (count == 0) run = {page.offset + begin, 0};
      parts[count++] = {const_cast<char*>(page.data() + begin), end - begin};
      run.length += end - begin;
    });
  }
  flush();
  return error;
}

}  // namespace

HostFile::HostFile(Fd fd, const struct stat& status, HostFilesystems& filesystems)
    : fd_(std::move(fd)),
      filesystems_(filesystems),
      reservation_(filesystems.spare_space(status.st_dev)) {
  const bool has_holes = status.st_blocks * 512 < status.st_size;
  if (!has_holes) reservation_.note_allocated({0, static_cast<Bytes>(status.st_size)});
}

Fd HostFile::reopen(int mode, Access access) const {
  const int flags = (access.direct ? O_DIRECT : 0) | (access.no_atime ? O_NOATIME : 0);
  Fd fd(::open(path_of_descriptor(fd_.get()).c_str(), mode | flags | O_CLOEXEC));
  if (fd && access.pattern != POSIX_FADV_NORMAL) ::posix_fadvise(fd.get(), 0, 0, access.pattern);
  if (fd && access.no_reuse) ::posix_fadvise(fd.get(), 0, 0, POSIX_FADV_NOREUSE);
  return fd;
}

// A wait for any range reports the errors of the whole file, and no file has pages this far out.
int HostFile::take_writeback_error() {
  return hint({{kEndOfFile / 2, 1}, false, SYNC_FILE_RANGE_WAIT_BEFORE});
}

int HostFile::descriptor_for(int mode, Access access, Fd& temporary) {
  if (access == Access{}) return fd_.get();
  const std::pair key(mode, std::bit_cast<std::uint32_t>(access));
  const Lock lock(mutex_);
  if (const auto kept = variants_.find(key); kept != variants_.end()) {
    return kept->second.get();
  }
  temporary = reopen(mode, access);
  if (!temporary) return fd_.get();
  const int fd = temporary.get();
  if (KeptFd::has_plenty()) variants_.try_emplace(key, std::move(temporary));
  return fd;
}

// The mount asks for no alignment, so a direct transfer that the host refuses with EINVAL is made
// through its cache.

Transfer HostFile::read(Bytes offset, std::span<char> out, Access access,
                        const std::function<void()>& before_waiting) {
  Fd temporary;
  if (access.direct) {
    before_waiting();
    const std::span<char> aligned = aligned_buffer(out.size());
    const int direct = descriptor_for(O_RDONLY, access, temporary);
    const ssize_t got = ::pread(direct, aligned.data(), aligned.size(), offset);
    if (got >= 0) std::memcpy(out.data(), aligned.data(), got);
    if (got >= 0) return {static_cast<Bytes>(got)};
    if (errno != EINVAL) return {0, errno};
    access.direct = false;
  }
  return read_cached(descriptor_for(O_RDONLY, access, temporary), offset, out, before_waiting);
}

Transfer HostFile::write(Bytes offset, std::span<const char> bytes, bool direct) {
  if (direct) {
    const std::span<char> aligned = aligned_buffer(bytes.size());
    std::memcpy(aligned.data(), bytes.data(), bytes.size());
    Fd temporary;
    const Transfer written =
        write_bytes(descriptor_for(O_WRONLY, {.direct = true}, temporary), offset, aligned);
    if (written.error != EINVAL) return written;
  }
  return write_bytes(fd_.get(), offset, bytes);
}

int HostFile::write_pages(const PageList& pages, bool direct) {
  Fd temporary;
  const int direct_fd = descriptor_for(O_WRONLY, {.direct = direct}, temporary);
  const auto write_run = [&](Range run, std::span<const iovec> parts) {
    if (direct_fd != fd_.get() && run.length == parts.size() * kPageSize) {
      const int error = write_parts(direct_fd, run.offset, parts).error;
      if (error != EINVAL) return error;
    }
    const int error = write_parts(fd_.get(), run.offset, parts).error;
    if (direct) ::sync_file_range(fd_.get(), run.offset, run.length, SYNC_FILE_RANGE_WRITE);
    return error;
  };
  return for_each_neighbourhood(pages, [&](Range run, std::span<const iovec> parts) {
    int error = write_run(run, parts);
    if (error == ENOSPC || error == EDQUOT) {
      error = reservation_.retry_with_space(parts.size() * kPageSize,
                                            [&] { return write_run(run, parts); });
    }
    if (error == 0) reservation_.note_allocated(run);
    return error;
  });
}

int HostFile::sync(SyncScope scope) {
  if (scope == SyncScope::filesystem) return filesystems_.sync();
  return error_of(scope == SyncScope::data ? ::fdatasync(fd_.get()) : ::fsync(fd_.get()));
}

int HostFile::hint(const Hint& hint) {
  const auto [offset, length] = hint.range;
  if (hint.fadvise) return ::posix_fadvise(fd_.get(), offset, length, hint.argument);
  return error_of(::sync_file_range(fd_.get(), offset, length, hint.argument));
}

int HostFile::truncate(Bytes size) {
  if (::ftruncate(fd_.get(), size) != 0) return errno;
  reservation_.note_freed(Range::from(size));
  return 0;
}

int HostFile::fallocate(int mode, Range range) {
  if (::fallocate(fd_.get(), mode, range.offset, range.length) != 0) return errno;
  if ((mode & FALLOC_FL_PUNCH_HOLE) != 0) {
    reservation_.note_freed(range);
  } else {
    reservation_.note_allocated(range);
  }
  return 0;
}

int HostFile::set_times(const timespec (&times)[2]) {
  return error_of(::futimens(fd_.get(), times));
}

// Programs such as tar take a file with no blocks for one large hole, so promised space counts.
int HostFile::stat(struct stat& status) {
  const Bytes promised = reservation_.promised_bytes();
  if (::fstat(fd_.get(), &status) != 0) return errno;
  status.st_blocks += promised / 512;
  return 0;
}

int HostFile::seek(Bytes& place, int whence) {
  const off_t found = ::lseek(fd_.get(), place, whence);
  if (found >= 0) place = found;
  return error_of(found);
}

}  // namespace orderfs::fs
