// Spreads runs over the host's cores, even if separate commands start them.
#pragma once

#include <span>
#include <vector>

#include "base/fd.h"

namespace orderfs::lab {

// The CPU numbers that this process may use, starting with the one that it is on.
std::vector<int> usable_cores();

// A lease is a name among Linux's abstract sockets, so it ends with its process, however that ends.
class CoreLease {
 public:
  // Takes the first of `cores` among those that have the fewest leases. Throws Error.
  explicit CoreLease(std::span<const int> cores);

  int core() const { return core_; }

 private:
  Fd socket_;
  int core_ = 0;
};

}  // namespace orderfs::lab
