#include "lab/run/settings_in_force.h"

#include <fmt/format.h>

#include "base/text.h"
#include "lab/spec/read_spec.h"
#include "lab/spec/server_settings.h"
#include "postgres/config_file.h"

namespace orderfs::lab {

void settle_settings(const Server& server, const RunSpec& spec, stats::RunResult& result) {
  const std::string rows = server.sql(shipped_sql("settings.sql"),
                                      {fmt::format("keys={}", fmt::join(spec.stated, ","))});
  const ServerSettings values = server.settings_of_clients();
  std::vector<std::string> overridden;
  for (const std::string_view row : split(rows, '\n')) {
    const std::vector<std::string_view> words = split(row, '|');
    const std::string name(words.at(0));
    const std::string key = lower(name);
    const std::string_view source = words.at(1);
    if (!values.contains(name) || (key != "log_checkpoints" && runner_settings().contains(key))) {
      continue;
    }
    const bool hidden = spec.data.hidden.contains(key);
    const bool listed =
        hidden || spec.server.contains(key) || source == "altered" || source == "listed";
    const bool shown = spec.stated.contains(key) || postgres::is_harmless(key, values.at(name)) ||
                       (!hidden && (source == "default" || words.at(2) != "string"));
    if (source == "altered") overridden.push_back(name);
    (listed ? result.server : result.server_rest)[name] =
        shown ? values.at(name) : std::string(postgres::kNotKept);
  }
  if (overridden.empty()) return;
  result.environment[stats::kOverriddenFact] = fmt::to_string(fmt::join(overridden, ","));
}

}  // namespace orderfs::lab
