#include "fs/names/inodes.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

namespace orderfs::fs {
namespace {

// Changes made behind the mount's back can tie names into a loop.
constexpr unsigned kDeepestPath = 2048;

Inode::Key key_of(const struct stat& status) { return {status.st_dev, status.st_ino}; }

// The links from `link` up to the root's child, or nothing if the chain breaks.
std::vector<const Inode::Link*> ancestry(const Inode::Link& link, const Inode& root) {
  std::vector<const Inode::Link*> chain{&link};
  while (chain.back()->parent.get() != &root) {
    const Inode& parent = *chain.back()->parent;
    if (parent.links().empty() || chain.size() > kDeepestPath) return {};
    chain.push_back(&parent.links().front());
  }
  return chain;
}

Fd duplicate(int fd) { return Fd(::fcntl(fd, F_DUPFD_CLOEXEC, 0)); }

}  // namespace

void Inode::add_link(Inode& parent, const std::string& name, bool first) {
  for (const Link& link : links_) {
    if (link.parent.get() == &parent && link.name == name) return;
  }
  if (type == S_IFDIR) clear_links();
  links_.insert(first ? links_.begin() : links_.end(), {parent.shared_from_this(), name});
  parent.children_.insert(this);
  pin.reset();
}

void Inode::remove_link(const Inode& parent, const std::string& name) {
  const auto link = std::find_if(links_.begin(), links_.end(), [&](const Link& candidate) {
    return candidate.parent.get() == &parent && candidate.name == name;
  });
  if (link == links_.end()) return;
  link->parent->children_.extract(this);
  links_.erase(link);
}

void Inode::clear_links() {
  for (const Link& link : links_) link.parent->children_.erase(this);
  links_.clear();
}

Inodes::Inodes(Fd root) : root_fd_(std::move(root)), root_(std::make_shared<Inode>()) {
  struct stat status {};
  ::fstat(root_fd_.get(), &status);
  root_->key = key_of(status);
  root_->type = S_IFDIR;
}

// An unmount sends no FORGET.
Inodes::~Inodes() {
  for (const auto& [key, inode] : by_key_) inode->for_kernel.reset();
  for (Inode* inode : deleted_) inode->for_kernel.reset();
}

Inode& Inodes::at(NodeId node) const {
  return node == kRootNode ? *root_ : *reinterpret_cast<Inode*>(node);
}

NodeId Inodes::node_of(const Inode& inode) const {
  return &inode == root_.get() ? kRootNode : reinterpret_cast<NodeId>(&inode);
}

std::shared_ptr<Inode> Inodes::enter(const struct stat& status) {
  const mode_t type = status.st_mode & S_IFMT;
  const auto known = by_key_.find(key_of(status));
  // It was replaced behind the mount, and the host has used its number again.
  if (known != by_key_.end() && known->second->type != type) mark_deleted(*known->second);
  std::shared_ptr<Inode>& inode = by_key_[key_of(status)];
  if (!inode) {
    inode = std::make_shared<Inode>();
    inode->key = key_of(status);
    inode->type = type;
  }
  return inode;
}

void Inodes::count_lookup(Inode& inode) {
  if (inode.lookups++ > 0) return;
  inode.for_kernel = inode.shared_from_this();
  if (inode.deleted) deleted_.insert(&inode);
}

std::shared_ptr<Inode> Inodes::forget(Inode& inode, std::uint64_t lookups) {
  inode.lookups -= std::min(lookups, inode.lookups);
  if (inode.lookups > 0 || &inode == root_.get()) return nullptr;
  std::shared_ptr<Inode> forgotten = std::move(inode.for_kernel);
  if (inode.deleted) {
    deleted_.erase(&inode);
  } else if (inode.id == 0 && inode.children().empty()) {
    by_key_.erase(inode.key);
  }
  return forgotten;
}

void Inodes::mark_deleted(Inode& inode) {
  inode.deleted = true;
  inode.clear_links();
  if (inode.lookups > 0) deleted_.insert(&inode);
  by_key_.erase(Inode::Key(inode.key));
}

void Inodes::mark_linked(Inode& inode) {
  if (!std::exchange(inode.deleted, false)) return;
  deleted_.erase(&inode);
  by_key_[inode.key] = inode.shared_from_this();
}

Fd Inodes::locate(const Inode& inode) const {
  if (&inode == root_.get()) return duplicate(root_fd_.get());
  if (const auto host = inode.host.lock()) return duplicate(host->descriptor());
  if (inode.pin) return duplicate(inode.pin->get());
  int error = ENOENT;
  for (const Inode::Link& link : inode.links()) {
    const auto chain = ancestry(link, *root_);
    Fd fd;
    for (auto step = chain.rbegin(); step != chain.rend(); ++step) {
      fd.reset(::openat(fd ? fd.get() : root_fd_.get(), (*step)->name.c_str(),
                        O_PATH | O_NOFOLLOW | O_CLOEXEC));
      if (!fd) break;
    }
    struct stat status {};
    if (fd && ::fstat(fd.get(), &status) == 0 && key_of(status) == inode.key) return fd;
    // ESTALE makes the kernel look the name up afresh.
    error = fd || chain.empty() || errno == ENOENT || errno == ENOTDIR ? ESTALE : errno;
  }
  errno = error;
  return {};
}

std::string Inodes::path_of(const Inode& inode) const {
  if (inode.links().empty()) return &inode == root_.get() ? "." : "(deleted)";
  return path_of(inode.links().front());
}

std::string Inodes::path_of(const Inode::Link& link) const {
  const auto chain = ancestry(link, *root_);
  std::string path;
  for (auto step = chain.rbegin(); step != chain.rend(); ++step) {
    path += (path.empty() ? "" : "/") + (*step)->name;
  }
  return path.empty() ? link.name : path;
}

std::vector<Inode*> Inodes::traced_under(Inode& top) {
  std::vector<Inode*> found{&top};
  std::unordered_set<Inode*> seen{&top};
  for (std::size_t next = 0; next < found.size(); ++next) {
    Inode* const parent = found[next];
    for (Inode* child : parent->children()) {
      if (child->links().front().parent.get() == parent && seen.insert(child).second) {
        found.push_back(child);
      }
    }
  }
  std::erase_if(found, [](const Inode* inode) { return inode->id == 0; });
  std::ranges::sort(found, {}, &Inode::id);
  return found;
}

}  // namespace orderfs::fs
