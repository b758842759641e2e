// FUSE's entry points. A handler decodes its request, calls one object and replies.
#pragma once

#include "fs/fuse/libfuse.h"
#include "fs/fuse/session.h"

namespace orderfs::fs {

void add_name_handlers(fuse_lowlevel_ops& handlers);
void add_attribute_handlers(fuse_lowlevel_ops& handlers);
void add_data_handlers(fuse_lowlevel_ops& handlers);
void add_ioctl_handler(fuse_lowlevel_ops& handlers);

// Every change goes through the kernel, so its caches can only be wrong about changes made behind
// the mount. This bounds how long. The short cut is such a change, so the kernel may not keep the
// attributes of a leased file.
inline constexpr double kCacheSeconds = 1.0;

inline Filesystem& filesystem_of(fuse_req_t request) {
  return *static_cast<Filesystem*>(fuse_req_userdata(request));
}

inline OpenHandle& handle_of(const fuse_file_info* info) {
  return *reinterpret_cast<OpenHandle*>(info->fh);
}

inline Caller caller_of(fuse_req_t request) {
  const fuse_ctx* context = fuse_req_ctx(request);
  return {context->pid, context->uid, context->gid, context->umask};
}

inline ino_t inode_of(const OpenHandle& handle) { return handle.inode->key.second; }

inline fuse_entry_param entry_for_kernel(const Tree::Entry& entry) {
  return {.ino = entry.node,
          .attr = entry.status,
          .attr_timeout = entry.leased ? 0 : kCacheSeconds,
          .entry_timeout = kCacheSeconds};
}

// Runs `body`, which either replies and returns 0, or returns an errno value. After a power cut
// everything fails. No exception gets into libfuse.
template <typename Body>
void serve(fuse_req_t request, Body body) noexcept {
  Filesystem& filesystem = filesystem_of(request);
  int error = EIO;
  try {
    if (!filesystem.engine.core.crashed()) error = body(filesystem);
  } catch (const std::bad_alloc&) {
    error = ENOMEM;
  }
  if (error != 0) fuse_reply_err(request, error);
}

// Replies with no more than the result of `act`, which is 0 or an errno value.
template <typename Act>
void serve_status(fuse_req_t request, Act act) {
  serve(request, [&](Filesystem& fs) {
    fuse_reply_err(request, act(fs));
    return 0;
  });
}

}  // namespace orderfs::fs
