// shrink.size divides the machine, so the user's own tables and scripts have to follow. Whether
// they do is judged by what happens, at this size and at half of it.
#pragma once

#include "lab/server/cluster.h"

namespace orderfs::lab {

// Whether a shrunken spec has a setup or a script of the user's own.
bool needs_shrink_check(const RunSpec& spec);

// Makes two clusters for a moment, at site.place.data. Throws UsageError, Error and Interrupted.
void check_shrinking(const RunSpec& spec, const ClusterSite& site);

// After a load, which may be a command's. Throws UsageError if it sought rows that shrinking has
// taken from the shipped tables.
void check_rows_were_hit(const Server& server);

}  // namespace orderfs::lab
