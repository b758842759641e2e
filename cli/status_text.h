// A mount's status, for people.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace orderfs::cli {

using StatusJson = nlohmann::ordered_json;

// With an earlier status it shows rates since then; with null, totals.
std::string status_text(const StatusJson& now, const StatusJson& before);

}  // namespace orderfs::cli
