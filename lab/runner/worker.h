// A fork of the runner that carries out one run. So each run has its own clock, its own core and
// its own orphans, and whatever becomes of it, the others go on.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "base/fd.h"

namespace orderfs::lab {

class Worker {
 public:
  // The runner must have no other thread. If it dies, `work` is interrupted. Throws Error.
  explicit Worker(const std::function<void()>& work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Interrupts the work, and waits until it has cleaned up.
  ~Worker();

  void interrupt();
  bool running();
  // Once it has ended: what `work` threw, or the signal that ended it, or "".
  std::string failure() const;

 private:
  Fd complaint_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace orderfs::lab
