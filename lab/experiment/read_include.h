// server.include: a user's own postgresql.conf. Its values count as keys of [server], and are
// checked and shrunk like them. One that may be a secret goes to the server and nowhere else.
#pragma once

#include "lab/experiment/read_spec.h"

namespace orderfs::lab {

// Not a setting of the server, although it stands among them.
inline constexpr const char* kIncludeKey = "server.include";

// Adds a key to `keys` for each harmless setting of the file that has none yet, and returns the
// other values. Leaves out those that would take the server outside its run, and names them in
// spec.left_out. Throws UsageError.
ServerSettings read_include(Keys& keys, NamedFiles& files, RunSpec& spec);

}  // namespace orderfs::lab
