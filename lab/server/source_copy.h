// Turns somebody's stopped cluster or base backup into a cluster of the runner's own. The source is
// only read. The copy holds no link, and none of the source's configuration.
#pragma once

#include <filesystem>

#include "lab/server/server.h"
#include "lab/spec/spec.h"

namespace orderfs::lab {

// Throws UsageError unless the installation is of the same major version as data.from.
void check_source_version(const Installation& installation, const DataSpec& data);

// The few files that differ if the data of `source` does: its control file, and its WAL.
Paths telling_files(const std::filesystem::path& source);

// These throw Error and Interrupted.

// Makes the copy at `cluster`, a new directory.
void copy_source(const Installation& installation, const DataSpec& data,
                 const std::filesystem::path& cluster);

// Leaves the copy at place.data recovered and cleanly stopped, with its subscriptions off, and with
// a superuser called postgres.
void recover_source(const Installation& installation, const DataSpec& data,
                    const Server::Options& place);

}  // namespace orderfs::lab
