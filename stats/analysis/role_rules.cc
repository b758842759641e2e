#include "stats/analysis/role_rules.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "base/embedded.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/toml_file.h"

namespace orderfs::stats {

std::span<const EmbeddedFile> role_files();

namespace {

using Rule = RoleRules::Rule;

constexpr std::size_t kLongestRoleName = 24;
constexpr std::size_t kLongestThreadName = 15;  // Linux keeps no more
static_assert(kMostNamedActors <= std::numeric_limits<RoleRules::Matches>::digits);

// Reads the tables [roles.NAME], in the file's order.
class RulesReader {
 public:
  RulesReader(std::string_view toml, std::string where) : where_(std::move(where)) {
    const TomlFile file = parse_toml(toml, where_);
    for (const TomlFile::Key& key : file.keys) {
      if (lower(key.name) != "version" || key.values == std::vector<std::string>{"1"}) continue;
      refuse(key.line, "this orderfs reads version 1 of roles files; upgrade it for a newer one");
    }
    for (const TomlFile::Key& key : file.keys) {
      if (lower(key.name) != "version") add_patterns(key);
    }
    for (const TomlFile::Table& table : file.tables) {
      if (table.empty && lower(table.name) != "roles") {
        refuse(table.line, "[{}] has neither paths nor threads", table.name);
      }
    }
    if (rules.empty()) throw UsageError("{} has no role; {}", where_, kExample);
  }

  std::vector<Rule> rules;

 private:
  static constexpr std::string_view kExample =
      "a role is a table such as [roles.log], with paths, threads or both";

  template <typename... Args>
  [[noreturn]] void refuse(std::size_t line, fmt::format_string<Args...> why,
                           Args&&... args) const {
    throw UsageError("{}:{}: {}", where_, line, fmt::format(why, std::forward<Args>(args)...));
  }

  void add_patterns(const TomlFile::Key& key) {
    const std::string name = lower(key.name);
    const std::vector<std::string_view> parts = split(name, '.');
    if (parts.size() != 3 || parts[0] != "roles") {
      refuse(key.line, "unknown key '{}'; {}", key.name, kExample);
    }
    const std::string known[] = {"paths", "threads"};
    if (std::ranges::count(known, parts[2]) == 0) {
      refuse(key.line, "a role has paths and threads, and no '{}'{}", parts[2],
             suggestion(parts[2], known));
    }
    Rule& rule = rule_named(parts[1], key.line);
    const bool threads = parts[2] == "threads";
    std::vector<std::string>& patterns = threads ? rule.threads : rule.paths;
    if (!patterns.empty()) refuse(key.line, "'{}' is given twice", name);
    for (const std::string& value : key.values) {
      for (const std::string& pattern : split_list(value)) {
        patterns.push_back(threads ? thread_pattern(pattern, key) : path_pattern(pattern, key));
      }
    }
    if (patterns.empty()) refuse(key.line, "'{}' has no pattern", key.name);
  }

  std::string path_pattern(const std::string& pattern, const TomlFile::Key& key) const {
    if (pattern.starts_with('/')) {
      refuse(key.line, "'{}' must be relative to the mount", pattern);
    }
    const std::string relative = pattern.starts_with("./") ? pattern.substr(2) : pattern;
    return pattern.ends_with('/') ? relative + "*" : relative;
  }

  std::string thread_pattern(const std::string& pattern, const TomlFile::Key& key) const {
    if (std::min(pattern.find_first_of("*?[\\"), pattern.size()) > kLongestThreadName) {
      refuse(key.line, "Linux cuts a thread's name to {} bytes, so write '{}'", kLongestThreadName,
             pattern.substr(0, kLongestThreadName));
    }
    return pattern;
  }

  Rule& rule_named(std::string_view name, std::size_t line) {
    const auto found = std::ranges::find(rules, name, &Rule::name);
    if (found != rules.end()) return *found;
    if (name.size() > kLongestRoleName || name.find_first_of("abcdefghijklmnopqrstuvwxyz") != 0 ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_- ") != std::string::npos) {
      refuse(line,
             "'{}' cannot name a role: start with a letter, and use at most {} "
             "letters, digits, spaces, '_' and '-'",
             name, kLongestRoleName);
    }
    if (name == "all" || name == "reads" || name == "filesystem") {
      refuse(line, "the statistics use the name '{}' themselves; choose another", name);
    }
    if (rules.size() == kMostNamedActors) {
      refuse(line, "a file may have {} roles at most", kMostNamedActors);
    }
    return rules.emplace_back(Rule{.name = std::string(name)});
  }

  std::string where_;
};

bool any_pattern_fits(const std::vector<std::string>& patterns, const char* text) {
  return patterns.empty() || std::ranges::any_of(patterns, [text](const std::string& pattern) {
           return ::fnmatch(pattern.c_str(), text, 0) == 0;
         });
}

template <typename Fits>
RoleRules::Matches rules_that(const std::vector<Rule>& rules, Fits fits) {
  RoleRules::Matches matches = 0;
  for (std::size_t i = 0; i < rules.size(); ++i) matches |= fits(rules[i]) ? 1U << i : 0;
  return matches;
}

}  // namespace

RoleRules::RoleRules(std::string_view toml, const std::string& where)
    : rules_(RulesReader(toml, where).rules) {
  for (Rule& rule : rules_) rule.actor = names_.find_or_add(rule.name);
}

RoleRules RoleRules::named(const std::string& name_or_path) {
  std::vector<std::string> shipped;
  for (const EmbeddedFile& file : role_files()) {
    shipped.emplace_back(file.name.substr(0, file.name.rfind('.')));
    if (shipped.back() == lower(name_or_path)) return {file.content, shipped.back()};
  }
  std::error_code ignored;
  if (!std::filesystem::exists(name_or_path, ignored)) {
    throw UsageError("there are no roles '{}'; give a roles file, or one of: {}", name_or_path,
                     fmt::join(shipped, ", "));
  }
  return {read_file(name_or_path, kLargestTomlFile), name_or_path};
}

RoleRules::Matches RoleRules::fitting_path(const std::string& path) const {
  const char* name = path.c_str() + (path.rfind('/') + 1);
  return rules_that(rules_, [&](const Rule& rule) {
    return any_pattern_fits(rule.paths, path.c_str()) || any_pattern_fits(rule.paths, name);
  });
}

RoleRules::Matches RoleRules::fitting_thread(const std::string& name) const {
  const std::string cut = name.substr(0, kLongestThreadName);
  return rules_that(rules_,
                    [&](const Rule& rule) { return any_pattern_fits(rule.threads, cut.c_str()); });
}

Actor RoleRules::actor(Matches matches) const { return rules_[std::countr_zero(matches)].actor; }

}  // namespace orderfs::stats
