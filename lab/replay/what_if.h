// A trace as it would read had the checkpointer written differently. The checkpointer keeps the
// times at which it wrote; what changes is which pages each write carries. Not thread-safe.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "postgres/paths.h"
#include "trace/reader.h"

namespace orderfs::lab {

struct WhatIf {
  bool sorted = false;    // each checkpoint writes in order of relation, fork and block
  bool combined = false;  // consecutive writes of neighbouring pages become one

  bool any() const { return sorted || combined; }
};

// "none", "sorted", "combined" or "sorted+combined". Throws UsageError.
WhatIf parse_what_if(std::string_view text);

class RewrittenTrace {
 public:
  RewrittenTrace(const std::filesystem::path& path, WhatIf what_if);

  // As trace::Reader's.
  const trace::Event* next();

  const trace::Reader& original() const { return main_.reader; }
  std::uint64_t checkpoints_rewritten() const { return checkpoints_; }

 private:
  struct Pages {
    FileId file = 0;
    Range range;  // empty: folded into a later write
  };
  struct Relation {
    postgres::PathInfo name;
    std::string path;
    Bytes size = 0;
  };
  struct Cursor {
    explicit Cursor(const std::filesystem::path& path) : reader(path) {}
    const trace::Event* next();
    bool is_checkpoint_io(const trace::Event& event, trace::Op op) const;

    trace::Reader reader;
    std::unordered_set<ProcessId> checkpointers;
    FileId control_file = 0;
    std::unordered_map<FileId, Relation> relations;
  };

  void plan_checkpoint();
  void sort_plan(const std::unordered_set<FileId>& shrunk);
  void combine_plan(const std::unordered_set<FileId>& shrunk);
  void rewrite_write(trace::Event event);
  void rewrite_hint(const trace::Event& event);
  void issue_hint(trace::Event event);

  WhatIf what_if_;
  Cursor main_;
  std::optional<Cursor> scout_;  // runs up to one checkpoint ahead
  std::deque<Pages> plan_;       // what the checkpointer's next writes carry
  std::vector<Pages> unhinted_;
  std::deque<Pages> hints_;  // what its next hints name
  trace::Event last_hint_;
  std::deque<trace::Event> ready_;
  trace::Event current_;
  std::uint64_t checkpoints_ = 0;
};

}  // namespace orderfs::lab
