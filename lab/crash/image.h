// What a directory holds in one state.
#pragma once

#include "lab/crash/model.h"

namespace orderfs::lab::crash {

class Image {
 public:
  struct Entry {
    std::string path;
    NodeId node = kTop;
    Attributes attributes;
    Bytes size = 0;
    std::vector<std::pair<Range, const char*>> extents;  // the newest first; null for zeros
  };

  Image(const History& history, const State& state);

  // Nothing if no name leads to the node.
  std::optional<Bytes> size_of(NodeId node) const;
  // States that share it give a checker the same directory and the same lines.
  std::uint64_t fingerprint() const { return fingerprint_; }

  // Fills an empty directory. Symlinks that lead into `moved_from` by an absolute path are made
  // relative. Throws Error.
  void write(const std::filesystem::path& directory,
             const std::filesystem::path& moved_from = {}) const;

 private:
  void add(std::string path, NodeId node, const std::vector<bool>& kept);

  const History& history_;
  std::vector<Entry> entries_;  // a directory comes before what is in it
  std::uint64_t fingerprint_ = 0;
};

}  // namespace orderfs::lab::crash
