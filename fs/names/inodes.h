// The inodes that the kernel knows, and the names by which we reach their backing files.
// Not thread-safe.
//
// An inode that has a name keeps no descriptor, so a tree of any size fits any descriptor limit. It
// is found again by walking its names from the root, never through a symlink, and checking where
// the walk ended.
//
// An inode can outlive its names, or never have one. It may be open, be a process's directory or
// program, or be the result of a lookup that an open is about to follow. So from the loss of its
// last name until the kernel forgets it, it is pinned by a descriptor and keeps its held bytes.
#pragma once

#include <sys/stat.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "fs/store/host_file.h"
#include "fs/store/open_file.h"

namespace orderfs::fs {

// The kernel's name for an inode.
using NodeId = std::uint64_t;
inline constexpr NodeId kRootNode = 1;

class Inode : public std::enable_shared_from_this<Inode> {
 public:
  using Key = std::pair<dev_t, ino_t>;
  struct Link {
    std::shared_ptr<Inode> parent;
    std::string name;
  };

  ~Inode() { clear_links(); }

  // Those that we have seen. The trace knows the inode by the first.
  const std::vector<Link>& links() const { return links_; }
  const std::unordered_multiset<Inode*>& children() const { return children_; }
  bool has_only_link(const Inode& parent, std::string_view name) const {
    return links_.size() == 1 && links_[0].parent.get() == &parent && links_[0].name == name;
  }
  void add_link(Inode& parent, const std::string& name, bool first = false);
  void remove_link(const Inode& parent, const std::string& name);
  void clear_links();

  Key key;
  mode_t type = 0;
  std::uint64_t lookups = 0;
  std::shared_ptr<Inode> for_kernel;   // itself, while lookups > 0
  bool deleted = false;                // it has no name in the backing directory
  std::unique_ptr<KeptFd> pin;         // while we know of none
  std::atomic<bool> set_id = false;    // as of its last open or chmod; read without the lock
  std::atomic<bool> was_lent = false;  // a client has been given a descriptor of its backing file

  FileId id = 0;  // once it is in the trace; from then on it is remembered until it is deleted
  std::weak_ptr<OpenFile> open;
  std::weak_ptr<HostFile> host;  // the backing file of `open`

  // As of its last close. The kernel's cached pages are good while the backing file still agrees.
  timespec closed_mtime{};
  off_t closed_size = -1;

 private:
  std::vector<Link> links_;
  std::unordered_multiset<Inode*> children_;  // once for each of their links here
};

class Inodes {
 public:
  explicit Inodes(Fd root);
  ~Inodes();

  Inode& at(NodeId node) const;
  NodeId node_of(const Inode& inode) const;

  // The inode that `status` describes. It is new if we have not met it.
  std::shared_ptr<Inode> enter(const struct stat& status);
  void count_lookup(Inode& inode);
  // Returns the inode if the kernel has now forgotten it altogether.
  std::shared_ptr<Inode> forget(Inode& inode, std::uint64_t lookups);
  void mark_deleted(Inode& inode);
  // A file that was made without a name has been given one.
  void mark_linked(Inode& inode);

  // A descriptor that may be O_PATH, or none with errno set.
  Fd locate(const Inode& inode) const;
  // Relative to the mount; "." for the root.
  std::string path_of(const Inode& inode) const;
  std::string path_of(const Inode::Link& link) const;

  // The traced inodes whose path begins with that of `top`.
  static std::vector<Inode*> traced_under(Inode& top);

 private:
  Fd root_fd_;
  std::shared_ptr<Inode> root_;
  std::map<Inode::Key, std::shared_ptr<Inode>> by_key_;
  std::unordered_set<Inode*> deleted_;  // and not yet forgotten
};

}  // namespace orderfs::fs
