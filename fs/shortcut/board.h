// The mount's board (control/short_cut.h). Not thread-safe, but where it says so.
#pragma once

#include <linux/futex.h>

#include <atomic>
#include <optional>
#include <vector>

#include "control/short_cut.h"
#include "fs/shortcut/shared_memory.h"

namespace orderfs::fs {

class Board {
 public:
  struct Terms {
    Bytes limit = 0;
    bool may_sync = false;
    Time clearing_until;
    Time ask_after;
  };

  // `zero` is the CLOCK_MONOTONIC at which the mount's time begins. Without one it never comes up.
  Board(std::optional<Duration> zero, bool reads_traced);

  // Clients take the daemon for alive from now until this thread ends, however it ends. The thread
  // may use no robust mutex, and must end before the board does.
  void tie_to_this_thread();
  bool can_come_up() const { return shared_ != nullptr; }

  // These are thread-safe.
  bool is_up() const { return up_; }
  bool is_open() const { return open_; }
  std::uint64_t id() const { return id_; }
  Duration zero() const { return zero_; }
  int descriptor() const { return shared_->fd.get(); }

  void set_open(bool open, bool host_sync);
  void count_leased_file(ino_t inode, int change);

  // A new slot has a limit of 0.
  std::optional<std::uint32_t> take_slot();
  void free_slot(std::uint32_t slot);
  std::uint64_t serial(std::uint32_t slot) const { return board().slots[slot].serial; }
  void show(std::uint32_t slot, const Terms& terms);

 private:
  orderfs_board& board() const { return *shared_->memory; }

  std::unique_ptr<SharedMemory<orderfs_board>> shared_;
  const Duration zero_;
  std::uint64_t id_ = 0;
  std::uint64_t last_serial_ = 0;
  std::uint32_t used_slots_ = 0;
  std::vector<std::uint32_t> free_slots_;
  robust_list_head robust_head_{};
  robust_list robust_entry_{};
  std::atomic<bool> up_ = false;
  std::atomic<bool> open_ = false;
};

}  // namespace orderfs::fs
