// The events in a source's window, with the definitions folded away into names. Not thread-safe.
#pragma once

#include <string>
#include <vector>

#include "stats/analysis/catalog.h"
#include "stats/analysis/source.h"
#include "trace/reader.h"

namespace orderfs::stats {

class NamedReader {
 public:
  // Throws Error if the trace has no such window.
  explicit NamedReader(const Source& source);

  const trace::Header& header() const { return reader_.header(); }

  // Of a replay, or empty. It is known from the first event on.
  const std::string& what_if() const { return what_if_; }

  // The next event that is not a definition, or null. A what-if's first settings, which name it,
  // come first whatever the window.
  const trace::Event* next();

  // These describe the latest event.
  const std::string& path() const { return catalog_.file(event_->file).path; }
  Bytes size_when_named() { return sizes_[event_->file]; }
  const Catalog::Process& process() const { return catalog_.process(event_->process); }
  std::string_view role() const;  // empty without a process

  // After the last event: what is missing from the trace, or invented.
  std::vector<std::string> caveats() const;

 private:
  trace::Reader reader_;
  WindowWalk walk_;
  bool live_;
  std::string what_if_;
  const trace::Event* event_ = nullptr;
  Catalog catalog_;
  IdTable<Bytes> sizes_;
};

// An event's coded fields, as the text exports spell them. Each is empty with nothing to say.
// A request's is "read", "write", "flush" or "destage".
std::string_view op_name(trace::Op op);
std::string_view error_name(std::uint8_t error);  // "ENOSPC"
std::string flag_names(std::uint8_t flags);       // "shim+directory"
// A request's cause, a hint's flags or advice, fallocate's mode, or a checkpoint mark's kind.
std::string detail_names(const trace::Event& event);

}  // namespace orderfs::stats
