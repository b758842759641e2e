#include "lab/experiment/definition.h"

#include <toml++/toml.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace orderfs::lab {
namespace {

std::string scalar_text(const toml::node& node, const DefinedKey& key) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return flag->get() ? "on" : "off";
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (node.is_table()) {
    throw UsageError("{}: write [{}.NAME] and not [[{}]]", key.origin, key.key, key.key);
  }
  throw UsageError("{}: {} takes a string, a number, true or false", key.origin, key.key);
}

// toml++ sorts a table by key, so the file's order is recovered from positions.
void flatten_table(const toml::table& table, const std::string& prefix, const std::string& file,
                   std::multimap<toml::source_position, DefinedKey>& found) {
  for (const auto& [name, node] : table) {
    DefinedKey key{.key = prefix + std::string(name.str()),
                   .origin = fmt::format("{}:{}", file, node.source().begin.line)};
    if (const auto* inner = node.as_table()) {
      flatten_table(*inner, key.key + ".", file, found);
      continue;
    }
    if (const auto* array = node.as_array()) {
      for (const toml::node& element : *array) key.values.push_back(scalar_text(element, key));
      if (array->empty()) throw UsageError("{}: {} is an empty list", key.origin, key.key);
    } else {
      key.values.push_back(scalar_text(node, key));
    }
    found.emplace(node.source().begin, std::move(key));
  }
}

std::vector<std::string> arms_in_order(const toml::table& root) {
  std::multimap<toml::source_position, std::string> found;
  if (const auto* arms = root["arms"].as_table()) {
    for (const auto& [name, node] : *arms) {
      if (node.is_table()) found.emplace(node.source().begin, name.str());
    }
  }
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const auto& entry : found) names.push_back(entry.second);
  return names;
}

}  // namespace

std::string DefinedKey::text() const {
  std::string joined = values.front();
  for (std::size_t i = 1; i < values.size(); ++i) joined += "," + values[i];
  return joined;
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  while (true) {
    const std::size_t comma = text.find(',');
    items.emplace_back(trim(text.substr(0, comma)));
    if (comma == std::string_view::npos) return items;
    text.remove_prefix(comma + 1);
  }
}

void Definition::set(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw UsageError("--set takes KEY=VALUE, such as repeats=5, and not '{}'", assignment);
  }
  const std::string_view value = trim(assignment.substr(equals + 1));
  DefinedKey key{std::string(trim(assignment.substr(0, equals))), {std::string(value)}, "--set"};
  if (key.key.starts_with("sweep.")) key.values = split_list(value);
  std::erase_if(keys, [&](const DefinedKey& old) { return old.key == "sweep." + key.key; });
  const auto old = std::find_if(keys.begin(), keys.end(),
                                [&](const DefinedKey& other) { return other.key == key.key; });
  if (old == keys.end()) {
    keys.push_back(std::move(key));
  } else {
    *old = std::move(key);
  }
}

void Definition::keep_arms(const std::vector<std::string>& names) {
  for (const std::string& arm : names) {
    if (std::count(arms.begin(), arms.end(), arm) == 0) {
      throw UsageError("{} has no arm '{}'{}", name, arm, suggestion(arm, arms));
    }
    if (std::count(names.begin(), names.end(), arm) > 1) {
      throw UsageError("--arms names '{}' twice", arm);
    }
  }
  for (const std::string& arm : arms) {
    if (std::count(names.begin(), names.end(), arm) != 0) continue;
    std::erase_if(keys,
                  [&](const DefinedKey& key) { return key.key.starts_with("arms." + arm + "."); });
  }
  arms = names;
}

Definition parse_definition(std::string_view toml, const std::filesystem::path& path) {
  if (toml.starts_with("\xff\xfe") || toml.starts_with("\xfe\xff")) {
    throw UsageError("{} is UTF-16; save it as UTF-8", path.string());
  }
  toml::table root;
  try {
    root = toml::parse(toml);
  } catch (const toml::parse_error& error) {
    throw UsageError("{}:{}: {} (text, sizes and times need quotes, as in \"96MB\")", path.string(),
                     error.source().begin.line, error.description());
  }
  std::multimap<toml::source_position, DefinedKey> found;
  flatten_table(root, "", path.string(), found);

  Definition definition{.name = path.stem(),
                        .source = std::string(toml),
                        .directory = path.parent_path(),
                        .arms = arms_in_order(root)};
  for (auto& entry : found) definition.keys.push_back(std::move(entry.second));
  return definition;
}

Definition load_definition(const std::string& name_or_path) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : shipped_experiments()) {
    names.push_back(std::filesystem::path(file.name).stem());
    if (names.back() == name_or_path) return parse_definition(file.content, file.name);
  }
  std::error_code ignored;
  if (!std::filesystem::exists(name_or_path, ignored)) {
    const std::string hint = suggestion(name_or_path, names);
    throw UsageError("'{}' is neither a shipped experiment nor a file{}", name_or_path,
                     hint.empty() ? "; see orderfs run --list" : hint);
  }
  return parse_definition(read_file(name_or_path, kMiB), name_or_path);
}

}  // namespace orderfs::lab
