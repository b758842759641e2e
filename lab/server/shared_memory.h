// A server's shared memory, which stays until the next boot if its postmaster is killed.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>

namespace orderfs::lab {

class SharedMemory {
 public:
  // Notes what the postmaster and its children have mapped, as far as /proc lets us see it. An
  // isolated server's files are not the host's, and go by themselves.
  void note(pid_t postmaster, bool isolated);
  void remove() const;

 private:
  std::set<int> system_v_ids_;
  std::set<std::string> files_;
};

}  // namespace orderfs::lab
