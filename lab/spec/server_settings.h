// PostgreSQL's settings in an experiment: which may be given, and how each shrinks.
#pragma once

#include "lab/spec/keys.h"
#include "lab/spec/spec.h"

namespace orderfs::lab {

// The runner finds the server by these, and follows its checkpoints in the log. An experiment may
// not set them.
const ServerSettings& runner_settings();

// Fills in `server` and `rounded`: the [server] table, with the sizes and periods that it leaves at
// their defaults added when they shrink. Throws UsageError.
void read_server_settings(Keys& keys, RunSpec& spec);

// Those that say which libraries the server loads, and how those are to behave.
ServerSettings library_settings(ServerSettings settings);

// As the server will have them, defaults included.
Bytes shared_buffers(const ServerSettings& settings);
Bytes max_wal_size(const ServerSettings& settings);
Bytes min_wal_size(const ServerSettings& settings);
Duration checkpoint_timeout(const ServerSettings& settings);

// The first setting that only the patched server accepts, as "NAME = VALUE", or "".
std::string patch_dependency(const ServerSettings& settings);

// A server without the patch always sleeps 100 ms. For such a server, this setting is left out at
// that value, and refused at any other.
inline constexpr const char* kNapSetting = "checkpoint_nap";

}  // namespace orderfs::lab
