// JSON for a script element. Only this folder's .cc files include it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace orderfs::stats::report {

// With no '<' in it, no text can end the element or open a comment.
inline std::string script_json(const nlohmann::json& value) {
  std::string text;
  for (const char letter : value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {
    if (letter == '<') {
      text += "\\u003c";
    } else {
      text += letter;
    }
  }
  return text;
}

}  // namespace orderfs::stats::report
