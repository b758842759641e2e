// Reads a trace in order of time, with outcomes filled in, in bounded memory. Not thread-safe.
// Times never fall, and every event is inside trace/limits.h. An id may lack its definition.
#pragma once

#include <filesystem>
#include <memory>

#include "trace/event.h"
#include "trace/header.h"

namespace orderfs::trace {

class Reader {
 public:
  // Throws Error for a missing, foreign or newer file.
  explicit Reader(const std::filesystem::path& path);
  ~Reader();

  const Header& header() const;

  // The next event, valid until the next call; null after the last whole chunk. Throws Error for
  // a damaged one.
  const Event* next();

  // The reader sees the file as it was when opened. This lets next() go on into what has been
  // written since.
  void refresh();

  // After the last event: did the writer close the trace, and how many events did it lose?
  bool complete() const;
  std::uint64_t lost_events() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace orderfs::trace
