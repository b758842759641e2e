// Starting other processes, and what /proc says of them. Any of them may end at any moment.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "base/units.h"

namespace orderfs {

// Returns the child's pid, or a negated errno value. `prepare` runs between fork and exec, and sets
// errno if it fails. Without an environment, the child has ours.
pid_t start_program(const std::vector<std::string>& argv, const std::function<bool()>& prepare,
                    const std::vector<std::string>& environment = {});
// Becomes that program. Throws Error.
[[noreturn]] void replace_process(const std::vector<std::string>& argv);

struct ListedProcess {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;     // its program's, cut to 15 bytes
  bool zombie = false;  // it has ended, and its parent has not noticed yet
};

std::vector<ListedProcess> list_processes();

// The host's memory, or the limit of this process's control group if that is less.
Bytes memory_limit();

}  // namespace orderfs
