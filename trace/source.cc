#include "trace/source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.h"
#include "trace/varint.h"

namespace orderfs::trace {

Source::Source(const std::filesystem::path& path)
    : name_(printable(path.native())),
      // Without O_NONBLOCK, opening a FIFO would wait for a writer.
      fd_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (!fd_ || ::fstat(fd_.get(), &status) != 0) {
    throw Error("cannot read {}: {}", name_, errno_text(errno));
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error("{} is {}; give the path of a trace file", name_,
                S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
  }
  size_ = status.st_size;
  read_preamble();
}

void Source::read_preamble() {
  if (size_ == 0) throw Error("{} is empty, not an orderfs trace", name_);
  const auto cut_short = [this] {
    return Error("{} is cut short inside its header, and holds no events", name_);
  };
  Cursor start(read(0, kTallyOffset));
  if (!kMagic.starts_with(std::string_view(buffer_).substr(0, kMagic.size()))) {
    throw Error("{} is not an orderfs trace; record one with orderfs mount --trace", name_);
  }
  start.bytes(kMagic.size());
  const std::uint64_t version = start.fixed(4);
  if (start.overrun()) throw cut_short();
  if (version > kFormatVersion) {
    throw Error(
        "{} has trace format {}, newer than the {} that this orderfs reads; upgrade orderfs", name_,
        version, kFormatVersion);
  }
  if (version == 0) throw damage_at(kMagic.size());
  if (size_ < kDescriptionOffset + 4) throw cut_short();

  read_tally();

  const std::uint64_t size = Cursor(read(kDescriptionOffset, 4)).fixed(4);
  if (size > kLargestDescription) throw damage_at(kDescriptionOffset);
  first_chunk_ = kDescriptionOffset + size;
  if (size_ < first_chunk_) throw cut_short();
  const std::optional<Description> description = decode_description(read(kDescriptionOffset, size));
  if (!description) throw damage_at(kDescriptionOffset);
  description_ = *description;
}

void Source::read_tally() {
  // A live writer may be rewriting it at this moment.
  std::optional<Tally> tally;
  for (int attempt = 0; attempt < 3 && !tally; ++attempt) {
    tally = decode_tally(read(kTallyOffset, kTallySize));
  }
  if (!tally) throw damage_at(kTallyOffset);
  tally_ = *tally;
}

void Source::refresh() {
  read_tally();
  struct stat status {};
  if (::fstat(fd_.get(), &status) == 0) size_ = status.st_size;
}

std::optional<ChunkHead> Source::chunk_at(Bytes position) {
  if (position + kChunkHeadSize > size_) return std::nullopt;
  const std::string_view bytes = read(position, kChunkHeadSize);
  const std::optional<ChunkHead> head = decode_chunk_head(bytes);
  if (!head) {
    // After the host itself crashed, a file's unwritten tail may read as zeros.
    const bool unwritten = bytes.find_first_not_of('\0') == std::string_view::npos;
    if (unwritten && tally_.closed_size == 0) return std::nullopt;
    throw damage_at(position);
  }
  return position + head->chunk_size() <= size_ ? head : std::nullopt;
}

std::string_view Source::read(Bytes position, std::size_t size) {
  buffer_.resize(size);
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got =
        ::pread(fd_.get(), buffer_.data() + done, size - done, static_cast<off_t>(position + done));
    if (got == 0) break;
    if (got > 0) {
      done += got;
    } else if (errno != EINTR) {
      throw Error("cannot read {}: {}", name_, errno_text(errno));
    }
  }
  buffer_.resize(done);
  return buffer_;
}

Error Source::damage_at(Bytes position) const {
  if (first_chunk_ == 0 || position < first_chunk_) {
    return Error("{} is corrupt: its header is damaged at byte {}", name_, position);
  }
  return Error(
      "{} is corrupt: the chunk at byte {} is damaged; to read what comes before it, copy that "
      "part with head -c {}",
      name_, position, position);
}

}  // namespace orderfs::trace
