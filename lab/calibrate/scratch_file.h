// A file of random bytes in a directory. It has no name there, so it goes however the program ends.
#pragma once

#include <filesystem>

#include "base/fd.h"
#include "base/units.h"

namespace orderfs::lab {

class ScratchFile {
 public:
  // Throws Error.
  ScratchFile(const std::filesystem::path& directory, Bytes size);
  // By which child processes can open it.
  std::filesystem::path path() const;

 private:
  Fd fd_;
};

}  // namespace orderfs::lab
