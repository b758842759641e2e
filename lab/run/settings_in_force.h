// The server's settings, as the load has them.
#pragma once

#include "lab/server/server.h"
#include "lab/spec/spec.h"
#include "stats/results/results.h"

namespace orderfs::lab {

// ALTER DATABASE and ALTER ROLE outrank the server's own settings. This takes back those that would
// hide a key of the experiment, and leaves those that hide a line of server.include, as they do in
// the source. It then fills in result.server and result.server_rest, with no secret, and names in
// result.environment the settings that stay overridden. Throws Error and Interrupted.
void settle_settings(const Server& server, const RunSpec& spec, stats::RunResult& result);

}  // namespace orderfs::lab
