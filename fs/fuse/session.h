// The connection to the kernel: a mounted FUSE session. No type of libfuse's leaves this folder.
#pragma once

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
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Returns when the workers have stopped.
  void serve() { filesystem_.workers.run(session_); }
  // Has the kernel write back and drop its pages of the inode, from `offset` on. Another worker has
  // to take those writes, so this one steps aside; where there is no other, it does nothing.
  // Returns whether it was done.
  bool flush_kernel_cache(NodeId node, Bytes offset = 0);
  // Detaches the mount if it is still there. Descriptors that are still open fail from then on.
  void unmount();

 private:
  Filesystem filesystem_;
  fuse_session* session_ = nullptr;
  std::filesystem::path mountpoint_;
  std::optional<dev_t> device_;  // ours
  bool mounted_ = false;
};

}  // namespace orderfs::fs
