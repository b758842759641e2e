// The directory tree: lookups, attributes and changes of name. They all take effect in the backing
// directory at once. Thread-safe. Reads, writes and syncs do not take its lock.
//
// An int result is 0 or an errno value. The kernel has checked the caller's permissions.
#pragma once

#include <functional>

#include "fs/engine/files.h"
#include "fs/names/inodes.h"
#include "fs/names/recorder.h"

namespace orderfs::fs {

struct Caller {
  pid_t thread = 0;
  uid_t user = 0;
  gid_t group = 0;
  mode_t umask = 0;
};

class Tree {
 public:
  // An inode for the kernel, which has to forget() it in the end.
  struct Entry {
    NodeId node = 0;
    struct stat status {};
    bool leased = false;  // so the status may change without the kernel's knowledge
  };
  // Acts on a descriptor, and returns as a system call does.
  using Action = std::function<int(int fd)>;

  Tree(Fd root, Files& files, HostFilesystems& filesystems, Recorder& changes);

  int lookup(NodeId parent, const char* name, Entry& entry);
  void forget(NodeId node, std::uint64_t lookups);
  int stat(NodeId node, struct stat& status);
  // Whether clients may be writing its backing file themselves. Ask before stat().
  bool is_leased(NodeId node);
  int set_mode(NodeId node, mode_t mode);
  // An id of -1 stays as it is. Like any chown, this clears the set-id bits.
  int set_owner(NodeId node, uid_t user = -1, gid_t group = -1);
  int clear_set_id_bits(NodeId node);
  int set_times(NodeId node, const timespec (&times)[2]);
  // The descriptor may be O_PATH. The lock is released meanwhile.
  int with_descriptor(NodeId node, const Action& action);
  // The same for what may change the mode or the owner, as an ACL does.
  int change_attributes(NodeId node, const Action& action);

  // `maker` is given the parent directory, and makes `name` in it.
  int make(const Caller& caller, NodeId parent, const char* name, const Action& maker,
           Entry& entry);
  // O_TMPFILE: `maker` returns the new file's descriptor, and goes on owning it.
  int make_nameless(const Caller& caller, NodeId parent, const Action& maker, Entry& entry);
  int link(NodeId node, NodeId parent, const char* name, Entry& entry);
  int unlink(const Caller& caller, NodeId parent, const char* name, bool directory);
  int rename(const Caller& caller, NodeId parent, const char* name, NodeId new_parent,
             const char* new_name, unsigned flags);

  // Gives the trace and the model the inode's present path.
  void announce(Inode& inode) REQUIRES(mutex);

  Recorder& recorder;
  Mutex mutex;
  Inodes inodes GUARDED_BY(mutex);

 private:
  // A name in a backing directory.
  struct Place {
    Inode* parent = nullptr;
    Fd directory;
    const char* name = nullptr;
    std::shared_ptr<Inode> inode;  // null if the name is free
    struct stat status {};
    bool leased = false;
  };

  int find(NodeId parent, const char* name, Place& place) REQUIRES(mutex);
  int look(Place& place) REQUIRES(mutex);
  int hand_to_kernel(const Place& place, Entry& entry) REQUIRES(mutex);
  int stat_inode(const Inode& inode, struct stat& status) REQUIRES(mutex);
  void record(const Caller& caller, trace::Op op, Inode& inode, std::string_view text = {},
              std::uint8_t flags = 0) REQUIRES(mutex);
  void record_creation(const Caller& caller, const Place& place) REQUIRES(mutex);
  void drop_name(const Place& place, Fd pin) REQUIRES(mutex);
  void move_name(const Caller& caller, const Place& from, const Place& to, bool replaces)
      REQUIRES(mutex);

  Files& files_;
  HostFilesystems& filesystems_;
};

}  // namespace orderfs::fs
