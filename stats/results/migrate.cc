// All that is known of older forms of results.json.
#include <fmt/format.h>

#include "base/escape.h"
#include "stats/results/full_size.h"
#include "stats/results/stored.h"

namespace orderfs::stats {
namespace {

// An experiment's file with the keys that were run.
std::string toml_of_keys(const nlohmann::json& json) {
  std::string toml;
  for (const auto& [key, text] : json.value("definition", TextMap())) {
    if (key.starts_with("sweep.") || key.starts_with("file ")) continue;
    toml += fmt::format("{} = {}\n", json_string(key), json_string(text));
  }
  for (std::size_t i = 0; i < json.at("swept").size(); ++i) {
    nlohmann::json values = nlohmann::json::array();
    for (const nlohmann::json& point : json.at("points")) {
      if (std::ranges::count(values, point.at(i)) == 0) values.push_back(point.at(i));
    }
    toml += fmt::format("sweep.{} = {}\n", json["swept"][i].dump(), values.dump());
  }
  for (const std::string arm : json.at("arms")) toml += fmt::format("[arms.{}]\n", arm);
  return toml;
}

}  // namespace

void migrate_manifest(nlohmann::json& json, const std::filesystem::path& folder) {
  if (!json.contains("verdicts")) {  // they had `comparisons`, on TPS alone
    for (nlohmann::json pair : json.value("comparisons", nlohmann::json::array())) {
      pair.update({{"metric", "tps"}, {"baseline", pair["baseline_tps"]}, {"value", pair["tps"]}});
      pair["change"] = pair;
      json["verdicts"].push_back(pair);
    }
  }
  if (json.value("/recipe/experiment"_json_pointer, "").empty()) {
    json["recipe"] = {{"experiment", folder},
                      {"source", toml_of_keys(json)},
                      {"directory", std::filesystem::absolute(folder)}};
  }
}

// Release 0.1.0 judged any figure of a shrunken run, and gave intervals of no width.
void migrate_verdicts(Results& results) {
  for (auto& [point, arm, metric, pairs, change, spread] : results.verdicts) {
    if (change.has_interval() && change.low == change.high) change.identical = true;
    for (const RunResult& run : results.runs) {
      if (run.point != point || (run.arm != arm && run.arm != results.arms.front())) continue;
      if (run.ok() && !full_size_factor(run, metric)) change.withhold(kNotAtFullSize);
    }
    if (!change.has_interval()) spread = {};
  }
}

}  // namespace orderfs::stats
