#include "fs/names/handles.h"

#include <unistd.h>

namespace orderfs::fs {
namespace {

// A writable file is opened for reading too if its mode allows, since held pages may be partial.
Fd reopen(int located, int access, bool directory) {
  const std::string path = path_of_descriptor(located);
  const int flags = O_CLOEXEC | O_NONBLOCK | (directory ? O_DIRECTORY : 0);
  Fd fd(::open(path.c_str(), flags | (access == O_RDONLY ? O_RDONLY : O_RDWR)));
  if (!fd && errno == EACCES && access == O_WRONLY) {
    fd.reset(::open(path.c_str(), flags | O_WRONLY));
  }
  return fd;
}

// Replaces the shared descriptor, under the same number, if it does not allow this access.
int widen(const HostFile& host, int access) {
  const int present = ::fcntl(host.descriptor(), F_GETFL) & O_ACCMODE;
  if (present == O_RDWR || present == access) return 0;
  const Fd wider = reopen(host.descriptor(), O_RDWR, false);
  return wider && ::dup3(wider.get(), host.descriptor(), O_CLOEXEC) >= 0 ? 0 : errno;
}

// These names are shared memory by convention, and an old kernel cannot map an uncached file.
bool is_shared_memory(std::string_view path) {
  return path.ends_with("-shm") || path.find("shmem/") != std::string_view::npos;
}

}  // namespace

int Handles::make_room() {
  if (!KeptFd::has_room()) files_.land_closed();
  return KeptFd::has_room() ? 0 : ENFILE;
}

int Handles::open_backing(Inode& inode, int access, Fd created, std::shared_ptr<OpenFile>& file) {
  const bool directory = inode.type == S_IFDIR;
  Fd fd = std::move(created);
  if (!fd) {
    if (const int error = make_room()) return error;
    if (const Fd located = tree_.inodes.locate(inode))
      fd = reopen(located.get(), access, directory);
  }
  struct stat status {};
  if (!fd || ::fstat(fd.get(), &status) != 0) return errno;
  const auto host = std::make_shared<HostFile>(std::move(fd), status, filesystems_);
  inode.host = host;
  if (inode.id == 0) tree_.announce(inode);
  inode.open = file = std::make_shared<OpenFile>(inode.id, directory, status.st_size, host);
  return 0;
}

// On a cached handle the kernel makes direct writes to one file wait for each other.
bool Handles::should_be_uncached(const Inode& inode, int flags) {
  if (inode.type == S_IFDIR) return false;
  if (uncached_direct_ && (flags & O_DIRECT) != 0) return true;
  return trace_reads_ && !is_shared_memory(tree_.inodes.path_of(inode));
}

int Handles::open_inode(Inode& inode, int flags, Fd created, OpenHandle*& handle) {
  const int access = flags & O_ACCMODE;
  std::shared_ptr<OpenFile> file = inode.open.lock();
  const bool shared = file != nullptr;
  const int error = shared ? widen(*inode.host.lock(), access)
                           : open_backing(inode, access, std::move(created), file);
  if (error != 0) return error;
  struct stat status {};
  if (const int failure = files_.stat(*file, status)) return failure;

  auto opened = std::make_unique<OpenHandle>(file);
  opened->inode = inode.shared_from_this();
  opened->paths = [this, &inode] { return paths_of(inode); };
  opened->access = access;
  opened->uncached = should_be_uncached(inode, flags);
  opened->cache_is_good = shared || (inode.closed_size == status.st_size &&
                                     inode.closed_mtime.tv_sec == status.st_mtim.tv_sec &&
                                     inode.closed_mtime.tv_nsec == status.st_mtim.tv_nsec);
  inode.set_id = (status.st_mode & (S_ISUID | S_ISGID)) != 0;
  ++file->handles;
  if (access == O_RDWR) ++file->mappable_handles;
  handle = opened.get();
  open_[handle] = std::move(opened);
  return 0;
}

int Handles::open(NodeId node, int flags, OpenHandle*& handle) {
  const Lock lock(tree_.mutex);
  return open_inode(tree_.inodes.at(node), flags, {}, handle);
}

int Handles::create(const Caller& caller, NodeId parent, const char* name, mode_t mode, int flags,
                    Tree::Entry& entry, OpenHandle*& handle) {
  if (const int error = make_room()) return error;
  const bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
  Fd fd;
  const auto maker = [&](int directory) {
    const int how = nameless ? O_TMPFILE | (flags & O_EXCL) : O_CREAT | O_EXCL;
    fd.reset(::openat(directory, nameless ? "." : name, how | O_RDWR | O_CLOEXEC, mode));
    return fd.get();
  };
  int error = nameless ? tree_.make_nameless(caller, parent, maker, entry)
                       : tree_.make(caller, parent, name, maker, entry);
  // The kernel found no such name, so it has not checked the caller's right to open one.
  if (error != 0) return error == EEXIST && (flags & O_EXCL) == 0 ? ESTALE : error;
  {
    const Lock lock(tree_.mutex);
    error = open_inode(tree_.inodes.at(entry.node), flags, std::move(fd), handle);
  }
  if (error != 0) tree_.forget(entry.node, 1);
  return error;
}

void Handles::release(OpenHandle& handle) {
  std::unique_ptr<OpenHandle> closing;  // a last close can be slow, so it follows the lock
  const Lock lock(tree_.mutex);
  closing = std::move(open_.extract(&handle).mapped());
  const std::shared_ptr<Inode> inode = std::move(handle.inode);
  if (handle.access == O_RDWR) --handle.file->mappable_handles;
  struct stat status {};
  if (--handle.file->handles == 0 && files_.stat(*handle.file, status) == 0) {
    inode->closed_size = status.st_size;
    inode->closed_mtime = status.st_mtim;
  }
}

std::vector<std::string> Handles::paths_of(const Inode& inode) {
  const Lock lock(tree_.mutex);
  std::vector<std::string> paths;
  for (const Inode::Link& link : inode.links()) paths.push_back(tree_.inodes.path_of(link));
  return paths;
}

std::set<NodeId> Handles::files_with(bool mappable_handle) {
  const Lock lock(tree_.mutex);
  std::set<NodeId> nodes;
  for (const auto& [key, handle] : open_) {
    if (handle->file->directory || (mappable_handle && handle->access != O_RDWR)) continue;
    nodes.insert(tree_.inodes.node_of(*handle->inode));
  }
  return nodes;
}

}  // namespace orderfs::fs
