// The thread that empties the rings when nothing else does, notices new titles of their threads,
// and removes the rings of threads that have ended. It sleeps while there is no ring.
#pragma once

#include <thread>

#include "fs/shortcut/rings.h"

namespace orderfs::fs {

class Sweeper {
 public:
  Sweeper(Core& core, Board& board, Rings& rings) : core_(core), board_(board), rings_(rings) {}

  // The board is up when this returns, and for as long as the result lives.
  [[nodiscard]] std::jthread start();
  // There is a new ring.
  void wake();

 private:
  void run(const std::stop_token& stop);
  // Returns the most events that one ring has had since the last sweep, or nothing without rings.
  std::optional<std::uint32_t> sweep();
  void check_on(Ring& ring, bool active);

  Core& core_;
  Board& board_;
  Rings& rings_;
  Mutex mutex_;
  Condition woken_;
  bool wanted_ GUARDED_BY(mutex_) = false;
};

}  // namespace orderfs::fs
