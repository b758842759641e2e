// measure.recovery: the power fails at the worst moment, and the server starts again.
#pragma once

#include "lab/run/one_run.h"
#include "lab/server/mount.h"

namespace orderfs::lab {

// Returns when a checkpoint has done all its work, and hangs in its last step: the write of the
// control file. Recovery then has to start from the checkpoint before, which began after `loaded`
// on the server's clock. A server that makes no checkpoints is left as it is.
void await_worst_moment(const RunSpec& spec, RunMount& mount, Server& server, double loaded);

// Starts the server on what the cut has left, with cold caches and its CPU time charged, and sets
// recovery_s. These throw Error and Interrupted.
void time_recovery(RunSpec spec, const RunSetup& setup, const RunDirectory& directory,
                   stats::RunResult& result);

}  // namespace orderfs::lab
