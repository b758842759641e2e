// A trace as it would read had the checkpointer written differently. The checkpointer keeps the
// times at which it wrote; what changes is which pages each write carries. Not thread-safe.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "stats/analysis/catalog.h"
#include "trace/reader.h"

namespace orderfs::lab {

struct WhatIf {
  bool sorted = false;    // each checkpoint writes in order of relation, fork and block
  bool combined = false;  // consecutive writes of neighbouring pages become one

  bool any() const { return sorted || combined; }
  std::string name() const {
    return sorted && combined ? "sorted+combined" : sorted ? "sorted" : combined ? "combined" : "";
  }
};

// "none", "sorted", "combined" or "sorted+combined". Throws UsageError.
WhatIf parse_what_if(std::string_view text);

class RewrittenTrace {
 public:
  RewrittenTrace(const std::filesystem::path& path, WhatIf what_if)
      : path_(path), what_if_(what_if), main_(path) {}

  // As trace::Reader's.
  const trace::Event* next();

  const trace::Reader& original() const { return main_.reader; }
  bool changed() const { return changed_; }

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
    stats::Catalog catalog;
    std::unordered_map<FileId, Relation> relations;
  };
  // A mount may hold several servers, whose checkpoints overlap.
  struct Checkpointer {
    explicit Checkpointer(const std::filesystem::path& path) : scout(path) {}

    Cursor scout;  // runs up to one checkpoint ahead
    bool shows_beginnings = false;
    std::deque<Pages> plan;  // what its next writes carry
    std::vector<Pages> unhinted;
    std::deque<Pages> hints;  // what its next hints name
    trace::Event last_hint;
  };

  void plan_checkpoint(Checkpointer& own, ProcessId process);
  static void sort_plan(Checkpointer& own, const std::unordered_set<FileId>& shrunk);
  static void combine_plan(Checkpointer& own, const std::unordered_set<FileId>& shrunk);
  void rewrite_write(Checkpointer& own, trace::Event event);
  void rewrite_hint(Checkpointer& own, const trace::Event& event);
  void issue_hint(Checkpointer& own, trace::Event event);

  std::filesystem::path path_;
  WhatIf what_if_;
  Cursor main_;
  std::unordered_map<ProcessId, Checkpointer> checkpointers_;
  std::deque<trace::Event> ready_;
  trace::Event current_;
  bool changed_ = false;
};

}  // namespace orderfs::lab
