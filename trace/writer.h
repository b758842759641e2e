// Writes a trace. Thread-safe. Callers hand events over in order of time; encoding, compression
// and the file's I/O happen on the writer's own thread, which sleeps when there is nothing to do.
// An event waits in memory for about a second at most.
#pragma once

#include <memory>
#include <string>

#include "base/fd.h"
#include "trace/event.h"

namespace orderfs::trace {

class Writer {
 public:
  struct Options {
    Bytes size_limit = 0;  // events past it are counted as lost; 0: none
    // Wait for a slow disk instead of losing events, and write the same bytes for the same events.
    // It also keeps the durations and lateness of calls exact; otherwise they are cut to 100 ns.
    bool lossless = false;
  };
  struct Totals {
    std::uint64_t events = 0;  // in the file or on their way
    std::uint64_t lost = 0;
    Bytes file_size = 0;
    std::string problem;  // why events were lost
  };
  using Handle = std::uint64_t;

  // Writes the header to `fd`, an empty file. Throws Error.
  Writer(Fd fd, const Header& header, Options options);
  ~Writer();

  // These never throw, and unless lossless never wait for the disk. Definitions, settings and
  // marks survive a slow disk, so that what follows a gap still has names. An event that
  // is earlier than the one before takes that one's time; one outside trace/limits.h is lost.
  void append(const Event& event);
  // For an event whose outcome is still open.
  Handle begin(const Event& event);
  void finish(Handle handle, const Outcome& outcome);
  // For events that were lost before they got here. `reason` has to be a literal.
  void count_lost(std::uint64_t events, const char* reason);

  // Returns when all events so far are in the file, or counted as lost. While the disk is full,
  // definitions, settings and marks go on waiting.
  void flush();
  // Flushes, and ends the trace as complete.
  void close();
  Totals totals() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace orderfs::trace
