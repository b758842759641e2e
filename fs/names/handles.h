// The application's open files and directories. Thread-safe, under the tree's lock.
// An int result is 0 or an errno value.
#pragma once

#include <set>
#include <unordered_map>

#include "fs/names/tree.h"

namespace orderfs::fs {

struct DirectoryEntry {
  std::string name;
  ino_t inode = 0;
  mode_t type = 0;
  std::uint32_t place = 0;  // listings are in this order, and then by name
};

// What the kernel refers to in each request on an open file.
struct OpenHandle : Handle {
  using Handle::Handle;

  std::shared_ptr<Inode> inode;
  int access = O_RDONLY;       // only with O_RDWR can it back a shared, writable mapping
  bool uncached = false;       // every read and write goes past the kernel's page cache
  bool cache_is_good = false;  // at the open: the backing file has not changed behind the mount
  bool sees_closes = false;    // the kernel sends a FLUSH at each close
  std::atomic<bool> leased = false;     // for the short cut
  std::vector<DirectoryEntry> listing;  // a directory's, as of the last rewind
};

class Handles {
 public:
  Handles(Tree& tree, Files& files, HostFilesystems& filesystems, bool trace_reads)
      : tree_(tree), files_(files), filesystems_(filesystems), trace_reads_(trace_reads) {}

  // The kernel can map an uncached file shared, so O_DIRECT may make a handle uncached.
  void allow_uncached_direct() { uncached_direct_ = true; }

  // The handle lives until release().
  int open(NodeId node, int flags, OpenHandle*& handle);
  // With O_TMPFILE among the flags, `name` is ignored.
  int create(const Caller& caller, NodeId parent, const char* name, mode_t mode, int flags,
             Tree::Entry& entry, OpenHandle*& handle);
  void release(OpenHandle& handle);

  // The regular files that have a handle.
  std::set<NodeId> open_files() { return files_with(false); }
  // Those of them that may have a shared, writable mapping.
  std::set<NodeId> mappable_files() { return files_with(true); }

 private:
  std::set<NodeId> files_with(bool mappable_handle);
  int make_room();
  int open_inode(Inode& inode, int flags, Fd created, OpenHandle*& handle) REQUIRES(tree_.mutex);
  int open_backing(Inode& inode, int access, Fd created, std::shared_ptr<OpenFile>& file)
      REQUIRES(tree_.mutex);
  bool should_be_uncached(const Inode& inode, int flags) REQUIRES(tree_.mutex);
  std::vector<std::string> paths_of(const Inode& inode);

  Tree& tree_;
  Files& files_;
  HostFilesystems& filesystems_;
  const bool trace_reads_;
  std::atomic<bool> uncached_direct_ = false;
  std::unordered_map<const OpenHandle*, std::unique_ptr<OpenHandle>> open_ GUARDED_BY(tree_.mutex);
};

}  // namespace orderfs::fs
