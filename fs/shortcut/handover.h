// Gives a descriptor to a client, through the socket on which it listens (control/short_cut.h).
#pragma once

#include <sys/types.h>

#include "control/short_cut.h"

namespace orderfs::fs {

// Sends it only if the listener is `process`. It never waits.
bool hand_over(const orderfs_short_cut& message, pid_t process, int descriptor);

}  // namespace orderfs::fs
