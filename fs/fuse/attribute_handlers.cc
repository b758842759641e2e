// Requests about the attributes of files: owner, mode, size, times, and the extended ones.
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fs/fuse/handlers.h"

namespace orderfs::fs {
namespace {

int reply_attributes(fuse_req_t request, Filesystem& fs, fuse_ino_t node, fuse_file_info* info,
                     bool keep) {
  struct stat status {};
  const int error = info != nullptr ? fs.engine.files.stat(*handle_of(info).file, status)
                                    : fs.tree.stat(node, status);
  if (error == 0) fuse_reply_attr(request, &status, keep ? kCacheSeconds : 0);
  return error;
}

void on_getattr(fuse_req_t request, fuse_ino_t node, fuse_file_info* info) {
  serve(request, [&](Filesystem& fs) {
    return reply_attributes(request, fs, node, info, !fs.tree.is_leased(node));
  });
}

// Runs a system call that takes no O_PATH descriptor.
template <typename SystemCall>
int with_path(Filesystem& fs, fuse_ino_t node, SystemCall call) {
  return fs.tree.with_descriptor(node,
                                 [&](int fd) { return call(path_of_descriptor(fd).c_str()); });
}

int set_size(Filesystem& fs, pid_t thread, fuse_ino_t node, fuse_file_info* info, Bytes size) {
  OpenHandle* handle = info != nullptr ? &handle_of(info) : nullptr;
  if (const int error = handle != nullptr ? 0 : fs.handles.open(node, O_WRONLY, handle))
    return error;
  const int error = fs.short_cut.truncate(thread, *handle->file, size);
  if (error == 0) fs.tree.recorder.add({Recorder::Kind::truncate, inode_of(*handle), size});
  if (info == nullptr) fs.handles.release(*handle);
  return error;
}

timespec requested_time(int to_set, int given_flag, int now_flag, timespec given) {
  if ((to_set & now_flag) != 0) return {.tv_nsec = UTIME_NOW};
  return (to_set & given_flag) != 0 ? given : timespec{.tv_nsec = UTIME_OMIT};
}

void on_setattr(fuse_req_t request, fuse_ino_t node, struct stat* wanted, int to_set,
                fuse_file_info* info) {
  const auto sets = [&](int flags) { return (to_set & flags) != 0; };
  serve(request, [&](Filesystem& fs) {
    int error = 0;
    // The owner first: changing it clears set-id bits that the mode may then set. A request that
    // sets nothing is chown(-1, -1), or comes before a write that has to clear those bits.
    if (sets(FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID) || !sets(~FUSE_SET_ATTR_CTIME)) {
      error = fs.tree.set_owner(node, sets(FUSE_SET_ATTR_UID) ? wanted->st_uid : -1,
                                sets(FUSE_SET_ATTR_GID) ? wanted->st_gid : -1);
    } else if (sets(FUSE_SET_ATTR_KILL_SUID)) {
      error = fs.tree.clear_set_id_bits(node);
    }
    if (error == 0 && sets(FUSE_SET_ATTR_MODE)) error = fs.tree.set_mode(node, wanted->st_mode);
    if (error == 0 && sets(FUSE_SET_ATTR_SIZE)) {
      error = set_size(fs, caller_of(request).thread, node, info, wanted->st_size);
    } else if (error == 0 && sets(FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME)) {
      error = fs.tree.set_times(
          node,
          {requested_time(to_set, FUSE_SET_ATTR_ATIME, FUSE_SET_ATTR_ATIME_NOW, wanted->st_atim),
           requested_time(to_set, FUSE_SET_ATTR_MTIME, FUSE_SET_ATTR_MTIME_NOW, wanted->st_mtim)});
    }
    // A lease may begin before this reply arrives. The kernel then drops the reply to a GETATTR or
    // a LOOKUP, but not this one.
    return error != 0 ? error
                      : reply_attributes(request, fs, node, info, !fs.short_cut.is_possible());
  });
}

void on_statfs(fuse_req_t request, fuse_ino_t node) {
  serve(request, [&](Filesystem& fs) {
    struct statvfs status {};
    const int error =
        fs.tree.with_descriptor(node, [&](int fd) { return ::fstatvfs(fd, &status); });
    if (error == 0) fuse_reply_statfs(request, &status);
    return error;
  });
}

// `fetch` fills a buffer as getxattr does. A `size` of 0 asks only for the length.
template <typename Fetch>
void serve_value(fuse_req_t request, fuse_ino_t node, std::size_t size, Fetch fetch) {
  serve(request, [&](Filesystem& fs) {
    std::vector<char> value(size);
    int length = 0;
    const int error = with_path(fs, node, [&](const char* path) {
      return length = static_cast<int>(fetch(path, value.data()));
    });
    if (error != 0) return error;
    size == 0 ? fuse_reply_xattr(request, length) : fuse_reply_buf(request, value.data(), length);
    return 0;
  });
}

void on_getxattr(fuse_req_t request, fuse_ino_t node, const char* name, std::size_t size) {
  serve_value(request, node, size,
              [&](const char* path, char* value) { return ::getxattr(path, name, value, size); });
}

void on_listxattr(fuse_req_t request, fuse_ino_t node, std::size_t size) {
  serve_value(request, node, size,
              [&](const char* path, char* names) { return ::listxattr(path, names, size); });
}

void on_setxattr(fuse_req_t request, fuse_ino_t node, const char* name, const char* value,
                 std::size_t size, int flags) {
  serve_status(request, [&](Filesystem& fs) {
    return fs.tree.change_attributes(node, [&](int fd) {
      return ::setxattr(path_of_descriptor(fd).c_str(), name, value, size, flags);
    });
  });
}

void on_removexattr(fuse_req_t request, fuse_ino_t node, const char* name) {
  serve_status(request, [&](Filesystem& fs) {
    return with_path(fs, node, [&](const char* path) { return ::removexattr(path, name); });
  });
}

}  // namespace

void add_attribute_handlers(fuse_lowlevel_ops& handlers) {
  handlers.getattr = on_getattr;
  handlers.setattr = on_setattr;
  handlers.statfs = on_statfs;
  handlers.getxattr = on_getxattr;
  handlers.listxattr = on_listxattr;
  handlers.setxattr = on_setxattr;
  handlers.removexattr = on_removexattr;
}

}  // namespace orderfs::fs
