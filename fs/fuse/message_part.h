// Reads a structure out of one of the kernel's messages.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

namespace orderfs::fs {

// What a shorter message lacks, as one from an older kernel may, reads as zeros.
template <typename Part>
Part part_at(std::span<const char> message, std::size_t offset) {
  Part part{};
  if (offset >= message.size()) return part;
  std::memcpy(&part, message.data() + offset, std::min(sizeof part, message.size() - offset));
  return part;
}

}  // namespace orderfs::fs
