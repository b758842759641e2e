// Requests that open files, and requests on open ones.
#include "fs/fuse/handlers.h"
#include "fs/fuse/protocol_extensions.h"

namespace orderfs::fs {
namespace {

Request request_of(fuse_req_t request) { return {request, fuse_req_ctx(request)->pid}; }

void on_init(void* filesystem, fuse_conn_info* connection) {
  // The kernel's writeback cache would hide the order of writes, and who made them.
  connection->want &= ~FUSE_CAP_WRITEBACK_CACHE;
  // It would cost a GETATTR before a cached read; open() notices changes made behind the mount.
  connection->want &= ~FUSE_CAP_AUTO_INVAL_DATA;
  // So that O_TRUNC arrives as the truncate that it is, and we are told when to clear set-id bits.
  connection->want &= ~(FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_HANDLE_KILLPRIV);
  // The workers read requests into their own buffers.
  connection->want &= ~(FUSE_CAP_SPLICE_READ | FUSE_CAP_SPLICE_WRITE | FUSE_CAP_SPLICE_MOVE);
  // The side channel has to work on the mountpoint.
  connection->want |= connection->capable & FUSE_CAP_IOCTL_DIR;
  // The kernel checks permissions, so it has to read the backing files' ACLs.
  connection->want |= connection->capable & (FUSE_CAP_POSIX_ACL | FUSE_CAP_DONT_MASK);
  connection->max_write = kMiB;
  // The model's queue, not the kernel's, decides how much asynchronous I/O is outstanding.
  connection->max_background = connection->congestion_threshold = 65535;
  if (kernel_maps_uncached_files()) {
    static_cast<Filesystem*>(filesystem)->handles.allow_uncached_direct();
  }
}

void describe(Filesystem& fs, OpenHandle& handle, fuse_file_info& info) {
  info.fh = reinterpret_cast<std::uint64_t>(&handle);
  info.direct_io = handle.uncached;
  info.keep_cache = handle.cache_is_good && !handle.file->directory;
  // A close has nothing to wait for, unless it has to end a lease.
  handle.sees_closes = fs.short_cut.expects_lease(handle);
  info.noflush = !handle.sees_closes;
}

void on_open(fuse_req_t request, fuse_ino_t node, fuse_file_info* info) {
  serve(request, [&](Filesystem& fs) {
    OpenHandle* handle = nullptr;
    if (const int error = fs.handles.open(node, info->flags, handle)) return error;
    // The root is left out: every command opens it.
    if (handle->file->directory && node != kRootNode) {
      fs.engine.files.note(
          caller_of(request).thread,
          {.op = trace::Op::opendir, .flags = trace::kDirectory, .file = handle->file->id});
    }
    describe(fs, *handle, *info);
    if (fuse_reply_open(request, info) != 0) fs.handles.release(*handle);
    return 0;
  });
}

void on_create(fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode,
               fuse_file_info* info) {
  serve(request, [&](Filesystem& fs) {
    Tree::Entry entry;
    OpenHandle* handle = nullptr;
    const int error =
        fs.handles.create(caller_of(request), parent, name, mode, info->flags, entry, handle);
    if (error != 0) return error;
    describe(fs, *handle, *info);
    const fuse_entry_param reply = entry_for_kernel(entry);
    if (fuse_reply_create(request, &reply, info) != 0) {
      fs.handles.release(*handle);
      fs.tree.forget(entry.node, 1);
    }
    return 0;
  });
}

void on_flush(fuse_req_t request, fuse_ino_t, fuse_file_info* info) noexcept {
  filesystem_of(request).short_cut.end_lease(caller_of(request).thread, handle_of(info));
  fuse_reply_err(request, 0);
}

void on_release(fuse_req_t request, fuse_ino_t, fuse_file_info* info) noexcept {
  filesystem_of(request).short_cut.end_lease(0, handle_of(info));
  filesystem_of(request).handles.release(handle_of(info));
  fuse_reply_err(request, 0);
}

void on_read(fuse_req_t request, fuse_ino_t, std::size_t size, off_t offset,
             fuse_file_info* info) noexcept {
  Filesystem& fs = filesystem_of(request);
  fs.short_cut.make_way(caller_of(request).thread, *handle_of(info).file, offset);
  fs.engine.calls.read(request_of(request), handle_of(info), {static_cast<Bytes>(offset), size},
                       {.direct = (info->flags & O_DIRECT) != 0,
                        .no_atime = (info->flags & O_NOATIME) != 0,
                        .for_cache = info->lock_owner == 0});
}

// The flags include those of the single call, such as RWF_DSYNC.
WriteFlags flags_of_write(const fuse_file_info& info) {
  if (info.writepage != 0) return {.mapped = true};
  WriteFlags flags{.direct = (info.flags & O_DIRECT) != 0};
  flags.past_cache = flags.direct || handle_of(&info).uncached;
  // The kernel follows a synchronous write with an FSYNC only if it went through the page cache.
  // After a direct write on a cached handle it depends on whether the caller blocked, which we
  // cannot see, so that write may be synced twice.
  if ((info.flags & O_DSYNC) != 0 && flags.past_cache) {
    flags.sync = (info.flags & O_SYNC) == O_SYNC ? SyncScope::file : SyncScope::data;
  }
  return flags;
}

void on_write(fuse_req_t request, fuse_ino_t node, const char* bytes, std::size_t size,
              off_t offset, fuse_file_info* info) noexcept {
  Filesystem& fs = filesystem_of(request);
  OpenHandle& handle = handle_of(info);
  // Before a write through its cache, the kernel asks for this itself.
  if (handle.uncached && handle.inode->set_id && caller_of(request).user != 0) {
    fs.tree.clear_set_id_bits(node);
  }
  fs.short_cut.make_way(caller_of(request).thread, *handle.file, offset);
  const WriteFlags flags = flags_of_write(*info);
  const pid_t thread = caller_of(request).thread;
  trace::Change change{Recorder::Kind::write, inode_of(handle), static_cast<Bytes>(offset)};
  change.mapped = flags.mapped;
  fs.tree.recorder.write(thread, change, {bytes, size}, !flags.mapped && (info->flags & O_DSYNC));
  if (flags.sync != SyncScope::none) {
    fs.tree.recorder.sync(thread, change.inode, flags.sync == SyncScope::data);
  }
  fs.engine.calls.write(request_of(request), handle, offset, {bytes, size}, flags);
}

void on_fsync(fuse_req_t request, fuse_ino_t, int data_only, fuse_file_info* info) noexcept {
  Filesystem& fs = filesystem_of(request);
  fs.tree.recorder.sync(caller_of(request).thread, inode_of(handle_of(info)), data_only != 0);
  fs.engine.calls.sync(request_of(request), handle_of(info),
                       data_only != 0 ? SyncScope::data : SyncScope::file);
}

void on_syncfs(fuse_req_t request, fuse_ino_t, int) noexcept {
  Session& session = *filesystem_of(request).session;
  if (!session.sync_for_kernel(request_of(request))) fuse_reply_err(request, ENOSYS);
}

void on_fallocate(fuse_req_t request, fuse_ino_t, int mode, off_t offset, off_t length,
                  fuse_file_info* info) noexcept {
  using enum trace::Change::Kind;
  Filesystem& fs = filesystem_of(request);
  const ino_t inode = inode_of(handle_of(info));
  const Range range{static_cast<Bytes>(offset), static_cast<Bytes>(length)};
  fs.engine.calls.fallocate(request_of(request), handle_of(info), mode, range, [&] {
    if (mode > FALLOC_FL_KEEP_SIZE)
      fs.tree.recorder.add({erase, inode, range.offset, range.length});
    if ((mode & FALLOC_FL_KEEP_SIZE) == 0) fs.tree.recorder.add({allocate, inode, range.end()});
  });
}

// SEEK_DATA and SEEK_HOLE. Only the backing file knows its holes, so it has to have all the bytes:
// those that we hold, and those that a shared mapping has put into a hole in the kernel's cache.
void on_lseek(fuse_req_t request, fuse_ino_t node, off_t offset, int whence, fuse_file_info* info) {
  serve(request, [&](Filesystem& fs) {
    OpenFile& file = *handle_of(info).file;
    if (const int error = fs.engine.files.land(file)) return error;
    Bytes hole = offset;
    if (file.mappable_handles > 0 && file.backing->seek(hole, SEEK_HOLE) == 0 && hole < file.size) {
      fs.session->flush_kernel_cache(node, hole);
      if (const int error = fs.engine.files.land(file)) return error;
    }
    Bytes place = offset;
    if (const int error = file.backing->seek(place, whence)) return error;
    fuse_reply_lseek(request, place);
    return 0;
  });
}

}  // namespace

void FuseCallers::reply(const Request& request, const Reply& reply) {
  const auto fuse = static_cast<fuse_req_t>(request.id);
  if (request.by_shim) {
    fuse_reply_ioctl(fuse, ORDERFS_CALL_ANSWERED + reply.error, nullptr, 0);
  } else if (reply.op == trace::Op::write && (reply.error == 0 || reply.bytes > 0)) {
    fuse_reply_write(fuse, reply.bytes);
  } else if (reply.op == trace::Op::read && reply.error == 0) {
    fuse_reply_buf(fuse, reply.data, reply.bytes);
  } else {
    fuse_reply_err(fuse, reply.error);
  }
}

// Left to the kernel: locks, which need no daemon on one host, and copy_file_range, which then
// arrives as the reads and writes that it stands for.
void add_data_handlers(fuse_lowlevel_ops& handlers) {
  handlers.init = on_init;
  handlers.open = handlers.opendir = on_open;
  handlers.create = on_create;
  handlers.release = handlers.releasedir = on_release;
  handlers.flush = on_flush;
  handlers.read = on_read;
  handlers.write = on_write;
  handlers.fsync = handlers.fsyncdir = on_fsync;
  handlers.access = on_syncfs;  // see protocol_extensions.h
  handlers.fallocate = on_fallocate;
  handlers.lseek = on_lseek;
}

}  // namespace orderfs::fs
