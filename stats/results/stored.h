// What results.json and run.json have in common, and the way in for those of older releases.
#pragma once

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <span>

#include "base/error.h"
#include "base/fd.h"
#include "stats/results/results.h"

namespace orderfs::stats {

inline constexpr int kResultsVersion = 1;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Guess, value, place)

// Gives the content of results.json in `folder` its present form.
void migrate_manifest(nlohmann::json& json, const std::filesystem::path& folder);
// Takes from the verdicts what the runs cannot support.
void migrate_verdicts(Results& results);

inline std::string dump_versioned(nlohmann::json json) {
  json["version"] = kResultsVersion;
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

template <typename Record>
Record read_versioned(const std::filesystem::path& path,
                      const std::function<void(nlohmann::json&)>& migrate = {}) {
  try {
    auto json = nlohmann::json::parse(read_file(path, kGiB));
    if (json.at("version").get<int>() > kResultsVersion) {
      throw Error("{} is from a newer orderfs; upgrade to read it", path.string());
    }
    if (migrate) migrate(json);
    return json.get<Record>();
  } catch (const nlohmann::json::exception& error) {
    throw Error("{} is damaged: {}", path.string(), error.what());
  }
}

// A word that is not among `words` reads as the first.
template <typename Enum>
Enum enumerator_for(std::span<const char* const> words, const std::string& word) {
  return Enum((std::find(words.begin(), words.end(), word) - words.begin()) % words.size());
}

}  // namespace orderfs::stats
