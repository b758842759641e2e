#include "lab/calibrate/scratch_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "scheduler/random.h"

namespace orderfs::lab {

ScratchFile::ScratchFile(const std::filesystem::path& directory, Bytes size) {
  const auto refuse = [&](const std::string& cause) {
    return Error("cannot calibrate {}: {}", directory.string(), cause);
  };
  struct statfs filesystem {};
  if (::statfs(directory.c_str(), &filesystem) != 0) throw refuse(errno_text(errno));
  if (filesystem.f_type == TMPFS_MAGIC || filesystem.f_type == RAMFS_MAGIC) {
    throw refuse("it is in memory, with no device under it; give a directory on the disk");
  }
  std::string name = directory / ".orderfs-calibrate-XXXXXX";
  fd_.reset(::mkostemp(name.data(), O_CLOEXEC));
  if (!fd_ || ::unlink(name.c_str()) != 0) throw refuse(errno_text(errno));

  // Filling the last of the space could stop a database that lives there.
  const Bytes available = filesystem.f_bavail * filesystem.f_bsize;
  if (size > available / 2) {
    throw refuse(
        fmt::format("a scratch file of {} would take over half of the {} free; lower --size",
                    human_size(size), human_size(available)));
  }
  if (const Fd direct(::open(path().c_str(), O_RDWR | O_DIRECT | O_CLOEXEC)); !direct) {
    throw refuse(fmt::format("O_DIRECT is needed to reach the device: {}", errno_text(errno)));
  }

  // Holes and zeros would be read without the device's help.
  scheduler::Random random(1);
  std::string chunk(kMiB, '\0');
  for (Bytes written = 0; written < size; written += chunk.size()) {
    for (std::size_t at = 0; at < chunk.size(); at += sizeof(std::uint64_t)) {
      const std::uint64_t word = random.next();
      std::memcpy(&chunk[at], &word, sizeof word);
    }
    if (const int error = write_all(fd_.get(), chunk)) throw refuse(errno_text(error));
  }
  if (::fsync(fd_.get()) != 0) throw refuse(errno_text(errno));
  ::posix_fadvise(fd_.get(), 0, 0, POSIX_FADV_DONTNEED);
}

std::filesystem::path ScratchFile::path() const {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), fd_.get());
}

}  // namespace orderfs::lab
