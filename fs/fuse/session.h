// The connection to the kernel: a mounted FUSE session. No type of libfuse's leaves this folder.
#pragma once

#include <fcntl.h>

#include "base/fd.h"
#include "fs/commands/commands.h"
#include "fs/fuse/request_loop.h"
#include "fs/names/handles.h"

namespace orderfs::fs {

class Session;

// What the handlers serve.
struct Filesystem {
  Engine& engine;
  Tree& tree;
  Handles& handles;
  ShortCut& short_cut;
  Commands& commands;
  RequestLoop& workers;
  Session* session = nullptr;
};

// The application's threads, as the engine reaches them through FUSE.
class FuseCallers final : public Callers {
 public:
  void reply(const Request& request, const Reply& reply) override;
  bool was_killed(pid_t thread) override { return Processes::was_killed(thread); }
};

class Session {
 public:
  // Throws Error, with what libfuse or fusermount3 had to say.
  Session(const MountOptions& options, const Filesystem& filesystem);
  ~Session();

  // Returns when the workers have stopped.
  void serve() { filesystem_.workers.run(session_); }
  // Has the kernel write back and drop its pages of the inode, from `offset` on. Another worker has
  // to take those writes, so this one steps aside; where there is no other, it does nothing.
  // Returns whether it was done.
  bool flush_kernel_cache(NodeId node, Bytes offset = 0);
  // Whether a program's syncfs and sync reach us without the shim.
  bool takes_syncfs() const { return root_ != nullptr; }
  // Syncs every file, and replies. Returns false, and does neither, unless takes_syncfs().
  bool sync_for_kernel(const Request& request);
  bool has_synced_for_kernel() const { return has_synced_for_kernel_; }
  void sync_all(const Request& request, Handle& handle);
  // Detaches the mount if it is still there. Descriptors that are still open fail from then on.
  void unmount();

 private:
  bool try_mount(const MountOptions& options, const std::string& block_device);
  void answer_init();

  // The end of a fuseblk mount waits for our answer. If our own death ended the namespace, that
  // wait would begin before the connection closes, and never end. This keeps the namespace longer.
  const Fd mount_namespace_{::open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC)};
  Filesystem filesystem_;
  fuse_session* session_ = nullptr;
  std::filesystem::path mountpoint_;
  std::optional<dev_t> device_;  // ours
  bool mounted_ = false;
  OpenHandle* root_ = nullptr;  // for the kernel's syncfs, which names no handle
  std::atomic<bool> has_synced_for_kernel_ = false;
};

}  // namespace orderfs::fs
