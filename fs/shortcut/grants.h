// Serves the steps by which a client gets the short cut (control/short_cut.h). Thread-safe.
#pragma once

#include "fs/engine/engine.h"
#include "fs/shortcut/sweeper.h"

namespace orderfs::fs {

// Gives a descriptor to a client, through the socket on which it listens (handover.cc).
// Sends it only if the listener is `process`. It never waits.
bool hand_over(const orderfs_short_cut& message, pid_t process, int descriptor);

// Each step fills in its reply, and returns 0 or an errno value.
class Grants {
 public:
  // Has the kernel write back and drop its pages of the file from an offset on, and its attributes.
  using DropPages = std::function<bool(Bytes offset)>;

  Grants(Engine& engine, Board& board, Leases& leases, Rings& rings, Sweeper& sweeper)
      : core_(engine.core),
        calls_(engine.calls),
        board_(board),
        leases_(leases),
        rings_(rings),
        sweeper_(sweeper) {}

  int give_board(pid_t thread, orderfs_short_cut& message);
  int give_ring(pid_t thread, const orderfs_short_cut& message);
  int give_lease(pid_t thread, OpenHandle& handle, orderfs_short_cut& message);
  int clear(const OpenHandle& handle, orderfs_short_cut& message, const DropPages& drop);
  int drain(pid_t thread, const orderfs_short_cut& message);

 private:
  bool on_offer(const OpenFile& file) REQUIRES(core_.mutex);
  int begin_round(LeasedFile& leased, std::uint64_t& round) REQUIRES(core_.mutex);

  Core& core_;
  Calls& calls_;
  Board& board_;
  Leases& leases_;
  Rings& rings_;
  Sweeper& sweeper_;
  unsigned dropping_ GUARDED_BY(core_.mutex) = 0;  // files whose pages the kernel is dropping
  std::uint64_t last_round_ GUARDED_BY(core_.mutex) = 0;
};

}  // namespace orderfs::fs
