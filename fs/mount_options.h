// What a mount is made with.
#pragma once

#include <filesystem>

#include "scheduler/settings/settings.h"

namespace orderfs::fs {

// The paths are absolute and free of symlinks.
struct MountOptions {
  std::filesystem::path directory;
  std::filesystem::path mountpoint;
  std::filesystem::path trace;
  std::filesystem::path changes;  // trace/change_log.h; empty for none
  Bytes trace_limit = 0;          // 0: none
  scheduler::Settings settings;
  bool trace_reads = false;
  bool allow_other = false;
  std::string virtual_clock;  // its id; empty on the wall clock
};

// Where a daemon that has to exit with unwritten bytes names their files.
inline std::filesystem::path unwritten_list_for(std::filesystem::path trace) {
  return trace += ".unwritten";
}

}  // namespace orderfs::fs
