// Files built into the program by orderfs_embed (cmake/targets.cmake).
#pragma once

#include <span>
#include <string_view>

namespace orderfs {

struct EmbeddedFile {
  std::string_view name;  // without its directory
  std::string_view content;
};

}  // namespace orderfs
