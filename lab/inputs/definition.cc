#include "lab/inputs/definition.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/toml_file.h"
#include "scheduler/settings/declarations.h"

namespace orderfs::lab {
namespace {

// The length of "arms.NAME." or "cases.NAME.".
std::size_t after_table(const std::string& key) { return key.find('.', key.find('.') + 1) + 1; }

bool is_varied(const std::string& key) {
  return key.starts_with("sweep.") || key.starts_with(kAssumePrefix) ||
         key.starts_with(kSearchPrefix);
}

}  // namespace

std::string DefinedKey::text() const { return fmt::to_string(fmt::join(values, ",")); }

std::string canonical_key(const std::string& key) {
  std::size_t start = is_varied(key) ? key.find('.') + 1 : 0;
  if (key.starts_with("arms.") || key.starts_with("cases.")) start = after_table(key);
  const std::string rest = key.substr(start);
  const bool setting = rest.starts_with("server.") || rest.starts_with("machine.");
  return setting ? key.substr(0, start) + lower(rest) : key;
}

void Definition::set(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw UsageError("--set takes KEY=VALUE, such as repeats=5, and not '{}'", assignment);
  }
  const std::string_view value = trim(assignment.substr(equals + 1));
  DefinedKey key{std::string(trim(assignment.substr(0, equals))), {std::string(value)}, "--set"};
  if (key.key.starts_with("sweep.")) {
    key.values = split_list(value);
  } else if (is_varied(key.key) ||
             ((key.key == "require" || key.key.starts_with("observed.")) && !value.empty())) {
    // As in a file, or as a sweep is given here.
    key.values = value.starts_with('[')
                     ? parse_toml(fmt::format("list = {}", value), "--set").keys.front().values
                     : split_list(value);
  }
  if (key.values.empty()) throw UsageError("--set: {} is an empty list", key.key);
  recipe.sets.emplace_back(assignment);
  const std::string same = canonical_key(key.key);
  const std::vector<std::string> parts = scheduler::both_directions(same);
  std::erase_if(keys, [&](const DefinedKey& old) {
    const std::string varied = canonical_key(old.key);
    if (old.origin != "--set" && std::ranges::count(parts, varied) != 0) return true;
    return (is_varied(varied) && varied.substr(varied.find('.') + 1) == same) ||
           (varied.starts_with("cases.") && varied.substr(after_table(varied)) == same);
  });
  const auto old = std::ranges::find(keys, same, [](auto& one) { return canonical_key(one.key); });
  if (old == keys.end()) {
    keys.push_back(std::move(key));
  } else {
    *old = std::move(key);
  }
}

void Definition::keep_arms(const std::vector<std::string>& names) {
  if (names.empty()) throw UsageError("--arms names no arm");
  for (const std::string& arm : names) {
    if (std::count(arms.begin(), arms.end(), arm) == 0) {
      throw UsageError("{} has no arm '{}'{}", name, arm, suggestion(arm, arms));
    }
    if (std::count(names.begin(), names.end(), arm) > 1) {
      throw UsageError("--arms names '{}' twice", arm);
    }
  }
  const std::set<std::string_view> all(arms.begin(), arms.end());
  const auto of_dropped_arm = [&](const DefinedKey& key) {
    const std::vector<std::string_view> parts = split(key.key, '.');
    return parts.size() > 2 && parts[0] == "arms" && all.contains(parts[1]) &&
           std::count(names.begin(), names.end(), parts[1]) == 0;
  };
  std::erase_if(keys, of_dropped_arm);
  std::erase_if(empty_tables, of_dropped_arm);
  arms = names;
  recipe.arms_chosen = true;
}

Definition parse_definition(std::string_view toml, const std::filesystem::path& path) {
  const TomlFile file = parse_toml(toml, path);
  const auto origin = [&](std::size_t line) { return fmt::format("{}:{}", path.string(), line); };
  Definition definition{
      .name = path.stem(), .source = std::string(toml), .directory = path.parent_path()};
  definition.recipe = {.experiment = path,
                       .source = definition.source,
                       .directory = std::filesystem::absolute(path).parent_path()};
  std::set<std::string> seen;
  for (const TomlFile::Key& key : file.keys) {
    if (!seen.insert(canonical_key(key.name)).second) {
      throw UsageError("{}: {} is given twice", origin(key.line), canonical_key(key.name));
    }
    if (key.values.empty()) throw UsageError("{}: {} is an empty list", origin(key.line), key.name);
    definition.keys.push_back({key.name, key.values, origin(key.line)});
  }
  const std::set<std::string> sections{"arms", "cases", "sweep", "assume", "search", "observed"};
  for (const TomlFile::Table& table : file.tables) {
    if (table.parent == "arms") {
      definition.arms.push_back(table.name.substr(table.parent.size() + 1));
    } else if (table.parent == "cases") {
      definition.cases.push_back(table.name.substr(table.parent.size() + 1));
    } else if (table.empty && !sections.contains(table.name)) {
      definition.empty_tables.push_back({table.name, {}, origin(table.line)});
    }
  }
  return definition;
}

}  // namespace orderfs::lab
