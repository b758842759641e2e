// The writing end of a trace file. It keeps the file readable when the disk fills or the size
// limit is reached, and counts what it has to drop. Not thread-safe.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/fd.h"
#include "trace/batch.h"
#include "trace/encoder.h"
#include "trace/event.h"

namespace orderfs::trace {

class Sink {
 public:
  // Writes the preamble. Throws Error.
  Sink(Fd fd, const Header& header, Bytes size_limit, bool exact);

  void write(const Batch& batch);
  // Tries the backlog again, and brings the tally up to date. `lost_before` counts the events that
  // never reached a batch.
  void flush(std::uint64_t lost_before);
  void close(std::uint64_t lost_before);

  Bytes size() const { return size_; }
  std::uint64_t lost() const { return lost_; }
  const std::string& problem() const { return problem_; }

 private:
  // How many of the batch's events are now in the file; nothing if no chunk was written.
  std::optional<std::size_t> write_chunk(const Batch& batch);
  bool write_backlog();
  bool append(std::string_view bytes);
  void keep_essentials(const Batch& batch);
  Batch* backlog_with_room(std::uint64_t number);
  void drop(std::span<const Event> events);

  Fd fd_;
  Encoder encoder_;
  Bytes size_limit_;
  Bytes size_ = 0;
  bool stopped_ = false;  // no chunk of events will be written again
  bool torn_ = false;     // the file ends in part of a chunk
  std::uint64_t lost_ = 0;
  std::uint64_t tallied_ = 0;
  std::string problem_;
  // What must outlive a full disk, to be written when there is room again.
  std::deque<std::unique_ptr<Batch>> backlog_;
};

}  // namespace orderfs::trace
