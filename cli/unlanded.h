// Prints a daemon's list of bytes that did not reach the backing files.
#pragma once

#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace orderfs::cli {

inline void print_unlanded(std::FILE* out, const nlohmann::ordered_json& list) {
  for (const auto& file : list.at("files")) {
    const int error = file.at("error");
    fmt::print(out, "  {:>12} bytes  {}{}\n", file.at("bytes").get<Bytes>(),
               printable(file.at("path").get<std::string>()),
               error == 0 ? "" : " (" + errno_text(error) + ")");
  }
  const std::size_t unlisted = list.at("file_count").get<std::size_t>() - list.at("files").size();
  if (unlisted > 0) fmt::print(out, "  and {} more files, none with more bytes\n", unlisted);
}

}  // namespace orderfs::cli
