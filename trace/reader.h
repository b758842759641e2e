// Reads a trace in order of time, with outcomes filled in, in bounded memory. Not thread-safe.
// Times never fall, and every event is inside trace/limits.h. An id may lack its definition.
#pragma once

#include <map>

#include "trace/decoder.h"
#include "trace/source.h"

namespace orderfs::trace {

class Reader {
 public:
  // Throws Error for a missing, foreign or newer file.
  explicit Reader(const std::filesystem::path& path);

  const Header& header() const { return source_.description().header; }

  // The next event, valid until the next call; null after the last whole chunk. Throws Error for
  // a damaged one.
  const Event* next();

  // The reader sees the file as it was when opened. This lets next() go on into what has been
  // written since.
  void refresh();

  // After the last event: did the writer close the trace, and how many events did it lose?
  bool complete() const { return ended_ || position_ == source_.tally().closed_size; }
  std::uint64_t lost_events() const { return std::max(lost_, source_.tally().lost); }

 private:
  bool read_chunk();
  bool follows(const Event& event);
  void find_outcome(Event& event, std::uint64_t number);
  bool look_ahead();
  bool admit_name(const Event& definition);

  Source source_;
  Decoder decoder_;
  Bytes position_;
  std::vector<Event> events_;
  std::size_t index_ = 0;
  Time latest_;
  std::vector<std::uint32_t> path_lengths_;
  std::vector<std::uint32_t> title_lengths_;
  Bytes name_bytes_ = 0;
  std::uint64_t lost_ = 0;
  bool ended_ = false;

  Bytes ahead_;
  bool nothing_ahead_ = false;
  std::vector<DeferredOutcome> outcomes_;
  std::map<std::uint64_t, Outcome> pending_;
};

}  // namespace orderfs::trace
