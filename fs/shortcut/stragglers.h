// Transfers that may be running although their lease no longer covers them.
#pragma once

#include <memory>
#include <vector>

#include "fs/engine/surroundings.h"
#include "fs/shortcut/ring.h"

namespace orderfs::fs {

struct Straggler {
  std::shared_ptr<Ring> ring;
  RingReader::OpenCall call;
};

// Returns when none of them can take effect unseen (invariant 5 of control/short_cut.h). `asker`
// is the thread whose request is being served. Call it without the engine's lock.
void stop_stragglers(std::vector<Straggler> stragglers, pid_t asker, WorkerPool& workers);

}  // namespace orderfs::fs
