#include "fs/names/tree.h"

#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace orderfs::fs {
namespace {

// Makes this thread's new files the caller's from their first moment, while it lives. A chown
// afterwards would leave one of root's in a data directory if the daemon died in between.
//
// The umask belongs to the whole process, so only one may live at a time.
class ActingAs {
 public:
  // The host applies the umask, because it alone knows whether a default ACL replaces it.
  explicit ActingAs(const Caller& caller) : umask_(::umask(caller.umask)) {
    if (!as_root_) return;
    ::prctl(PR_GET_PDEATHSIG, &orphan_signal_);
    parent_ = ::getppid();
    ::setfsgid(caller.group);
    ::setfsuid(caller.user);
  }
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs() {
    ::umask(umask_);
    if (!as_root_) return;
    ::setfsuid(0);
    ::setfsgid(::getegid());
    // A change of ids clears the signal with which a supervisor ties the daemon to its own life.
    if (orphan_signal_ == 0) return;
    ::prctl(PR_SET_PDEATHSIG, orphan_signal_);
    if (::getppid() != parent_) ::kill(::getpid(), orphan_signal_);
  }

 private:
  const bool as_root_ = ::geteuid() == 0;
  const mode_t umask_;
  int orphan_signal_ = 0;
  pid_t parent_ = 0;
};

}  // namespace

Tree::Tree(Fd root, Files& files, HostFilesystems& filesystems, Recorder& changes)
    : recorder(changes), inodes(std::move(root)), files_(files), filesystems_(filesystems) {
  const Inode& top = inodes.at(kRootNode);
  filesystems_.meet(top.key.first, inodes.locate(top).get(), ".");
}

int Tree::find(NodeId parent, const char* name, Place& place) {
  place.parent = &inodes.at(parent);
  place.name = name;
  place.directory = inodes.locate(*place.parent);
  return place.directory ? look(place) : errno;
}

int Tree::look(Place& place) {
  const auto stat_name = [&] {
    const int result =
        ::fstatat(place.directory.get(), place.name, &place.status, AT_SYMLINK_NOFOLLOW);
    return result == 0 ? 0 : errno;
  };
  if (const int error = stat_name()) return error == ENOENT ? 0 : error;
  Inode& inode = *(place.inode = inodes.enter(place.status));
  // With one link, any other name that we know was removed behind the mount.
  if (place.status.st_nlink == 1 && !inode.has_only_link(*place.parent, place.name)) {
    inode.clear_links();
  }
  inode.add_link(*place.parent, place.name);
  if (inode.type == S_IFDIR) filesystems_.meet(inode.key.first, place.directory.get(), place.name);
  if (const auto file = inode.open.lock()) {
    place.leased = file->leased_below > 0;
    return files_.stat(*file, place.status);
  }
  // Its last held bytes may have landed since the first look.
  return inode.id != 0 ? stat_name() : 0;
}

int Tree::hand_to_kernel(const Place& place, Entry& entry) {
  if (!place.inode) return ENOENT;
  inodes.count_lookup(*place.inode);
  entry = {inodes.node_of(*place.inode), place.status, place.leased};
  return 0;
}

int Tree::lookup(NodeId parent, const char* name, Entry& entry) {
  const Lock lock(mutex);
  Place place;
  if (const int error = find(parent, name, place)) return error;
  return hand_to_kernel(place, entry);
}

void Tree::forget(NodeId node, std::uint64_t lookups) {
  // Freeing a large file's blocks is slow. It happens through this, after the lock has gone.
  std::unique_ptr<KeptFd> pin;
  const Lock lock(mutex);
  const std::shared_ptr<Inode> forgotten = inodes.forget(inodes.at(node), lookups);
  if (!forgotten) return;
  pin = std::move(forgotten->pin);
  if (forgotten->deleted && forgotten->id != 0) files_.remove(forgotten->id);
  if (!pin || !forgotten->was_lent) return;
  // A client whose close the shim did not see still has the backing file open.
  const Unlock unlock(mutex);
  struct stat status {};
  if (::fstat(pin->get(), &status) == 0 && status.st_nlink == 0) {
    std::ignore = ::truncate(path_of_descriptor(pin->get()).c_str(), 0);
  }
  pin.reset();
}

int Tree::stat_inode(const Inode& inode, struct stat& status) {
  if (const auto file = inode.open.lock()) return files_.stat(*file, status);
  const Fd fd = inodes.locate(inode);
  return fd && ::fstat(fd.get(), &status) == 0 ? 0 : errno;
}

int Tree::stat(NodeId node, struct stat& status) {
  const Lock lock(mutex);
  return stat_inode(inodes.at(node), status);
}

bool Tree::is_leased(NodeId node) {
  const Lock lock(mutex);
  const auto file = inodes.at(node).open.lock();
  return file && file->leased_below > 0;
}

int Tree::set_mode(NodeId node, mode_t mode) {
  {
    const Lock lock(mutex);
    inodes.at(node).set_id = (mode & (S_ISUID | S_ISGID)) != 0;
  }
  return change_attributes(node,
                           [&](int fd) { return ::chmod(path_of_descriptor(fd).c_str(), mode); });
}

int Tree::set_owner(NodeId node, uid_t user, gid_t group) {
  return change_attributes(node,
                           [&](int fd) { return ::fchownat(fd, "", user, group, AT_EMPTY_PATH); });
}

int Tree::clear_set_id_bits(NodeId node) {
  struct stat status {};
  if (const int error = stat(node, status)) return error;
  return (status.st_mode & (S_ISUID | S_ISGID)) != 0 ? set_owner(node) : 0;
}

int Tree::set_times(NodeId node, const timespec (&times)[2]) {
  std::shared_ptr<OpenFile> file;
  {
    const Lock lock(mutex);
    file = inodes.at(node).open.lock();
  }
  if (file) return files_.set_times(*file, times);
  return with_descriptor(node, [&](int fd) {
    return ::utimensat(AT_FDCWD, path_of_descriptor(fd).c_str(), times, 0);
  });
}

int Tree::change_attributes(NodeId node, const Action& action) {
  const int error = with_descriptor(node, action);
  if (struct stat now{}; recorder.is_on() && error == 0 && stat(node, now) == 0) {
    recorder.add({.kind = Recorder::Kind::attributes,
                  .inode = now.st_ino,
                  .attributes = trace::attributes_of(now)});
  }
  return error;
}

int Tree::with_descriptor(NodeId node, const Action& action) {
  Fd fd;
  {
    const Lock lock(mutex);
    fd = inodes.locate(inodes.at(node));
    if (!fd) return errno;
  }
  return action(fd.get()) < 0 ? errno : 0;
}

void Tree::announce(Inode& inode) {
  struct stat status {};
  if (inode.type == S_IFREG) stat_inode(inode, status);
  inode.id = files_.name(inode.id, inodes.path_of(inode), status.st_size);
}

void Tree::record(const Caller& caller, trace::Op op, Inode& inode, std::string_view text,
                  std::uint8_t flags) {
  if (inode.id == 0) announce(inode);
  if (inode.type == S_IFDIR) flags = trace::kDirectory;
  files_.note(caller.thread, {.op = op, .flags = flags, .file = inode.id, .text = text});
}

void Tree::record_creation(const Caller& caller, const Place& place) {
  record(caller, trace::Op::create, *place.inode);
  if (!recorder.is_on()) return;
  std::error_code no_link;
  const std::string path = path_of_descriptor(place.directory.get()) + "/" + place.name;
  recorder.add({.kind = Recorder::Kind::create,
                .inode = place.status.st_ino,
                .parent = place.parent->key.second,
                .attributes = trace::attributes_of(place.status)},
               place.name, std::filesystem::read_symlink(path, no_link).native());
}

int Tree::make(const Caller& caller, NodeId parent, const char* name, const Action& maker,
               Entry& entry) {
  const Lock lock(mutex);
  Place place;
  if (const int error = find(parent, name, place)) return error;
  if (const ActingAs acting(caller); maker(place.directory.get()) < 0) return errno;
  if (const int error = look(place)) return error;
  if (place.inode) record_creation(caller, place);
  return hand_to_kernel(place, entry);
}

int Tree::make_nameless(const Caller& caller, NodeId parent, const Action& maker, Entry& entry) {
  const Lock lock(mutex);
  Place place{&inodes.at(parent), inodes.locate(inodes.at(parent)), ""};
  if (!place.directory) return errno;
  Fd pin;
  {
    const ActingAs acting(caller);
    const int made = maker(place.directory.get());
    if (made >= 0) pin.reset(::fcntl(made, F_DUPFD_CLOEXEC, 0));
    if (!pin || ::fstat(pin.get(), &place.status) != 0) return errno;
  }
  place.inode = inodes.enter(place.status);
  inodes.mark_deleted(*place.inode);
  place.inode->pin = std::make_unique<KeptFd>(std::move(pin));
  record_creation(caller, place);
  // The kernel takes a new inode with no link for a stale one, and removes this link itself.
  place.status.st_nlink = 1;
  return hand_to_kernel(place, entry);
}

int Tree::link(NodeId node, NodeId parent, const char* name, Entry& entry) {
  const Lock lock(mutex);
  Place place;
  if (const int error = find(parent, name, place)) return error;
  Inode& inode = inodes.at(node);
  const Fd source = inodes.locate(inode);
  if (!source || ::linkat(AT_FDCWD, path_of_descriptor(source.get()).c_str(), place.directory.get(),
                          name, AT_SYMLINK_FOLLOW) != 0) {
    return errno;
  }
  recorder.add({Recorder::Kind::link, inode.key.second, 0, 0, place.parent->key.second}, name);
  const bool had_name = !inode.links().empty();
  inodes.mark_linked(inode);
  if (const int error = look(place)) return error;
  if (!had_name && inode.id != 0) announce(inode);
  return hand_to_kernel(place, entry);
}

// The name in `place` is gone from the backing directory. `pin` was opened before it went.
void Tree::drop_name(const Place& place, Fd pin) {
  Inode& inode = *place.inode;
  inode.remove_link(*place.parent, place.name);
  if (inode.type == S_IFDIR || place.status.st_nlink <= 1) inodes.mark_deleted(inode);
  if (inode.links().empty()) {
    if (pin) inode.pin = std::make_unique<KeptFd>(std::move(pin));
  } else if (inode.id != 0) {
    announce(inode);
  }
}

int Tree::unlink(const Caller& caller, NodeId parent, const char* name, bool directory) {
  const Lock lock(mutex);
  Place place;
  if (const int error = find(parent, name, place)) return error;
  if (!place.inode) return ENOENT;
  Fd pin = inodes.locate(*place.inode);
  if (place.inode->id == 0) announce(*place.inode);
  if (::unlinkat(place.directory.get(), name, directory ? AT_REMOVEDIR : 0) != 0) return errno;
  record(caller, trace::Op::unlink, *place.inode);
  recorder.add({.kind = Recorder::Kind::unlink, .parent = place.parent->key.second}, name);
  drop_name(place, std::move(pin));
  return 0;
}

void Tree::move_name(const Caller& caller, const Place& from, const Place& to, bool replaces) {
  Inode& inode = *from.inode;
  inode.remove_link(*from.parent, from.name);
  inode.add_link(*to.parent, to.name, true);
  record(caller, trace::Op::rename, inode, inodes.path_of(inode), replaces ? trace::kReplaces : 0);
  for (Inode* moved : Inodes::traced_under(inode)) announce(*moved);
}

int Tree::rename(const Caller& caller, NodeId parent, const char* name, NodeId new_parent,
                 const char* new_name, unsigned flags) {
  const Lock lock(mutex);
  Place from;
  Place to;
  if (const int error = find(parent, name, from)) return error;
  if (const int error = find(new_parent, new_name, to)) return error;
  if (!from.inode) return ENOENT;
  if (from.inode == to.inode) return 0;

  const bool exchange = to.inode && (flags & RENAME_EXCHANGE) != 0;
  if (from.inode->id == 0) announce(*from.inode);
  if (exchange && to.inode->id == 0) announce(*to.inode);
  Fd pin = to.inode && !exchange ? inodes.locate(*to.inode) : Fd();
  if (::renameat2(from.directory.get(), name, to.directory.get(), new_name, flags) != 0) {
    return errno;
  }
  recorder.add({.kind = exchange ? Recorder::Kind::exchange : Recorder::Kind::rename,
                .parent = from.parent->key.second,
                .new_parent = to.parent->key.second},
               name, new_name);
  if (exchange) {
    move_name(caller, to, from, false);
  } else if (to.inode) {
    drop_name(to, std::move(pin));
  }
  move_name(caller, from, to, to.inode && !exchange);
  return 0;
}

}  // namespace orderfs::fs
