// Requests about names.
#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <climits>
#include <tuple>

#include "fs/fuse/handlers.h"

namespace orderfs::fs {
namespace {

// Answers with the entry that `find` fills in.
template <typename Find>
void serve_entry(fuse_req_t request, Find find) {
  serve(request, [&](Filesystem& fs) {
    Tree::Entry entry;
    if (const int error = find(fs.tree, entry)) return error;
    const fuse_entry_param reply = entry_for_kernel(entry);
    if (fuse_reply_entry(request, &reply) != 0) fs.tree.forget(entry.node, 1);
    return 0;
  });
}

void serve_make(fuse_req_t request, fuse_ino_t parent, const char* name,
                const Tree::Action& maker) {
  serve_entry(request, [&](Tree& tree, Tree::Entry& entry) {
    return tree.make(caller_of(request), parent, name, maker, entry);
  });
}

void on_lookup(fuse_req_t request, fuse_ino_t parent, const char* name) {
  serve_entry(request,
              [&](Tree& tree, Tree::Entry& entry) { return tree.lookup(parent, name, entry); });
}

void on_forget(fuse_req_t request, fuse_ino_t node, std::uint64_t lookups) {
  filesystem_of(request).tree.forget(node, lookups);
  fuse_reply_none(request);
}

void on_readlink(fuse_req_t request, fuse_ino_t node) {
  serve(request, [&](Filesystem& fs) {
    std::array<char, PATH_MAX + 1> target{};
    const int error = fs.tree.with_descriptor(node, [&](int fd) {
      return static_cast<int>(::readlinkat(fd, "", target.data(), PATH_MAX));
    });
    if (error == 0) fuse_reply_readlink(request, target.data());
    return error;
  });
}

void on_mknod(fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode, dev_t device) {
  serve_make(request, parent, name, [&](int at) { return ::mknodat(at, name, mode, device); });
}

void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode) {
  serve_make(request, parent, name, [&](int at) { return ::mkdirat(at, name, mode); });
}

void on_symlink(fuse_req_t request, const char* target, fuse_ino_t parent, const char* name) {
  serve_make(request, parent, name, [&](int at) { return ::symlinkat(target, at, name); });
}

void on_link(fuse_req_t request, fuse_ino_t node, fuse_ino_t parent, const char* name) {
  serve_entry(request, [&](Tree& tree, Tree::Entry& entry) {
    const int error = tree.link(node, parent, name, entry);
    // It may be by the time that this reply arrives, as after a SETATTR.
    entry.leased = filesystem_of(request).short_cut.is_possible();
    return error;
  });
}

template <bool kDirectory>
void on_unlink(fuse_req_t request, fuse_ino_t parent, const char* name) {
  serve_status(request, [&](Filesystem& fs) {
    return fs.tree.unlink(caller_of(request), parent, name, kDirectory);
  });
}

void on_rename(fuse_req_t request, fuse_ino_t parent, const char* name, fuse_ino_t new_parent,
               const char* new_name, unsigned flags) {
  serve_status(request, [&](Filesystem& fs) {
    return fs.tree.rename(caller_of(request), parent, name, new_parent, new_name, flags);
  });
}

// A server recycles its WAL in the order of a listing, so the host's order would shape a run. Ours
// scatters the names, as ext4's does, but alike on every host. The dots come first.
std::uint32_t place_in_listing(std::string_view name) {
  if (name == "." || name == "..") return 0;
  boost::crc_32_type hash;
  hash.process_bytes(name.data(), name.size());
  return hash.checksum();
}

int list_directory(int fd, std::vector<DirectoryEntry>& listing) {
  listing.clear();
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(path_of_descriptor(fd).c_str()),
                                                      ::closedir);
  if (!directory) return -1;
  for (errno = 0; const dirent* entry = ::readdir(directory.get()); errno = 0) {
    listing.push_back({entry->d_name, entry->d_ino, static_cast<mode_t>(DTTOIF(entry->d_type)),
                       place_in_listing(entry->d_name)});
  }
  if (errno != 0) return -1;
  std::ranges::sort(listing, {},
                    [](const DirectoryEntry& one) { return std::tie(one.place, one.name); });
  return 0;
}

void on_readdir(fuse_req_t request, fuse_ino_t node, std::size_t size, off_t position,
                fuse_file_info* info) {
  serve(request, [&](Filesystem& fs) {
    OpenHandle& handle = handle_of(info);
    if (position == 0 || handle.listing.empty()) {
      const auto list = [&](int fd) { return list_directory(fd, handle.listing); };
      if (const int error = fs.tree.with_descriptor(node, list)) return error;
    }
    std::vector<char> reply(size);
    std::size_t used = 0;
    for (std::size_t i = position; i < handle.listing.size(); ++i) {
      const DirectoryEntry& entry = handle.listing[i];
      struct stat status {};
      status.st_ino = entry.inode;
      status.st_mode = entry.type;
      const std::size_t needed = fuse_add_direntry(request, reply.data() + used, size - used,
                                                   entry.name.c_str(), &status, i + 1);
      if (needed > size - used) break;
      used += needed;
    }
    fuse_reply_buf(request, reply.data(), used);
    return 0;
  });
}

}  // namespace

void add_name_handlers(fuse_lowlevel_ops& handlers) {
  handlers.lookup = on_lookup;
  handlers.forget = on_forget;
  handlers.readlink = on_readlink;
  handlers.mknod = on_mknod;
  handlers.mkdir = on_mkdir;
  handlers.symlink = on_symlink;
  handlers.link = on_link;
  handlers.unlink = on_unlink<false>;
  handlers.rmdir = on_unlink<true>;
  handlers.rename = on_rename;
  handlers.readdir = on_readdir;
}

}  // namespace orderfs::fs
