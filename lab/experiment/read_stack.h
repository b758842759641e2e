// The key `stack`: whether the model stands in for Linux, or the host's own kernel does that part.
#pragma once

#include "lab/experiment/keys.h"
#include "lab/experiment/spec.h"

namespace orderfs::lab {

// After the clock is read, which a real stack may overrule. Throws UsageError.
void read_stack(Keys& keys, RunSpec& spec);

// After the machine is read. Throws UsageError.
void check_stack(Keys& keys, const RunSpec& spec);

}  // namespace orderfs::lab
