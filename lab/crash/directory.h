// Whole directories on the host. These follow no symlink, and throw Error and Interrupted.
#pragma once

#include "base/units.h"
#include "lab/host/isolation.h"

namespace orderfs::lab::crash {

Bytes space_taken_by(const std::filesystem::path& directory);
// Throws if a recording of this size is beyond --max-size.
void refuse_beyond(Bytes limit, Bytes size);

// Fills `copy`, which is going to appear at `mountpoint`, so that links into `source` lead into the
// copy. Returns `source`, and the places outside it to which other links lead.
Paths copy_directory(const std::filesystem::path& source, const std::filesystem::path& copy,
                     const std::filesystem::path& mountpoint);

// Begins a log (trace/change_log.h) with the changes that would make the directory from nothing.
// Returns a hash of its names, modes and contents.
std::uint64_t log_directory(const std::filesystem::path& top, const std::filesystem::path& log);

// Whatever the modes in it.
void empty_directory(const std::filesystem::path& directory);

// Gives this process, which must have one thread, its own mounts, network and System V memory.
void enter_namespaces(const Paths& read_only);

}  // namespace orderfs::lab::crash
