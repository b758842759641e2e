#include "lab/spec/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "scheduler/settings/declarations.h"

namespace orderfs::lab {

void Keys::put(DefinedKey key) {
  key.key = canonical_key(key.key);
  if (key.values.empty()) {
    empty_tables_.push_back(std::move(key));
    return;
  }
  const auto [place, fresh] = places_.try_emplace(key.key);
  if (!fresh) keys_.erase(place->second);
  place->second = keys_.insert(keys_.end(), std::move(key));
}

void Keys::put_over(const std::vector<DefinedKey>& layer) {
  for (const DefinedKey& key : layer) {
    for (const std::string& name : scheduler::both_directions(canonical_key(key.key))) {
      if (const auto earlier = places_.extract(name)) keys_.erase(earlier.mapped());
    }
  }
  for (const DefinedKey& key : layer) put(key);
}

// Puts one key's value into its field, and shrinks it.
struct Keys::Parser {
  Keys& keys;
  const Key& row;
  const std::string& name;
  const Shrink& shrink;
  const DefinedKey* given = keys.find(name);

  void operator()(std::string_view /*takes*/) const {}
  void operator()(bool* flag) const {
    if (given != nullptr) *flag = choice(std::array{"true", "false", "on", "off"}) % 2 == 0;
  }
  void operator()(int* whole) const {
    if (given == nullptr) return;
    if (number() != std::floor(number())) keys.reject(name, "takes a whole number");
    *whole = static_cast<int>(number());
  }
  void operator()(double* real) const {
    if (given != nullptr) *real = number();
    if (row.shrinks == Key::rate) *real /= shrink.slowdown();
  }
  void operator()(Duration* time) const {
    if (given != nullptr) *time = keys.duration(name);
    if (row.shrinks == Key::period) *time = shrink.period(*time);
    if (row.shrinks == Key::latency) *time = shrink.latency(*time);
  }
  void operator()(Bytes* size) const {
    if (given == nullptr) return;
    const std::string value = keys.text(name);
    try {
      *size = parse_size(value);
    } catch (const UsageError& error) {
      keys.reject(name, fmt::format("is not a size: {}", error.what()));
    }
  }
  void operator()(std::string* text) const {
    if (given != nullptr)
      *text = row.words.empty() ? keys.text(name) : row.words[choice(row.words)];
  }
  void operator()(std::vector<std::string>* list) const {
    if (given != nullptr) *list = split_list(given->text());
  }
  template <typename Enumeration>
  void operator()(Enumeration* word) const {
    if (given != nullptr) *word = Enumeration(choice(row.words));
  }

  std::size_t choice(std::span<const char* const> words) const {
    const std::string value = lower(keys.text(name));
    const auto found = std::find(words.begin(), words.end(), value);
    if (found != words.end()) return found - words.begin();
    keys.reject(name, fmt::format("is '{}'; choose from {}", value, fmt::join(words, ",")));
  }
  double number() const {
    const std::string value = keys.text(name);
    const std::optional<double> real = number_in<double>(value);
    if (real && *real >= row.least && *real <= row.most) return *real;
    keys.reject(name,
                fmt::format("is '{}'; give a number from {} to {}", value, row.least, row.most));
  }
};

KeyValues Keys::read(KeyScope scope, const std::string& table, const Shrink& shrink) {
  KeyValues values{.run = {.shrink = shrink}};
  for (const KeySection& part : key_table()) {
    if (part.scope != scope) continue;
    for (const Key& row : part.keys) {
      const Key::Field field = row.field(values);
      if (std::holds_alternative<std::string_view>(field)) continue;
      const std::string name = fmt::format("{}{}", table.empty() ? part.prefix : table, row.name);
      std::visit(Parser{*this, row, name, values.run.shrink}, field);
      if (row.listed && find(name) != nullptr) values.run.listed[name] = text(name);
    }
  }
  return values;
}

const DefinedKey* Keys::find(const std::string& key) {
  asked_.insert(key);
  const auto place = places_.find(key);
  return place == places_.end() ? nullptr : &*place->second;
}

std::vector<DefinedKey> Keys::section(const std::string& prefix) {
  std::vector<DefinedKey> found;
  for (const DefinedKey& key : keys_) {
    if (!key.key.starts_with(prefix)) continue;
    asked_.insert(key.key);
    found.push_back({key.key.substr(prefix.size()), key.values, key.origin});
  }
  return found;
}

std::vector<std::string> Keys::tables(const std::string& prefix) const {
  std::set<std::string> names;
  for (const DefinedKey& key : keys_) {
    const std::size_t dot = key.key.find('.', prefix.size());
    if (key.key.starts_with(prefix) && dot != std::string::npos) {
      names.insert(key.key.substr(prefix.size(), dot - prefix.size()));
    }
  }
  return {names.begin(), names.end()};
}

std::string Keys::text(const std::string& key) {
  const DefinedKey* found = find(key);
  if (found == nullptr) return "";
  if (found->values.size() > 1)
    reject(key, "takes one value; a list belongs under [sweep], and a range under [assume]");
  return std::string(trim(found->values.front()));
}

Duration Keys::duration(const std::string& key) {
  if (find(key) == nullptr) return {};
  const std::string value = text(key);
  try {
    return parse_duration(value);
  } catch (const UsageError& error) {
    reject(key, fmt::format("is not a time: {}", error.what()));
  }
}

void Keys::reject(const std::string& key, const std::string& reason) {
  const DefinedKey* found = find(key);
  throw UsageError("{}{} {}", found == nullptr ? "" : found->origin + ": ", key, reason);
}

void Keys::reject_any(std::initializer_list<std::string> keys, const std::string& reason) {
  for (const std::string& key : keys) {
    if (find(key) != nullptr) reject(key, reason);
  }
}

void Keys::reject_unused() const {
  for (const DefinedKey& key : keys_) {
    if (asked_.contains(key.key)) continue;
    throw UsageError("{}: {} would have no effect in this experiment", key.origin, key.key);
  }
  if (empty_tables_.empty()) return;
  std::set<std::string> tables{"server", "machine.route"};
  for (const std::string& key : asked_) {
    for (auto dot = key.find('.'); dot != std::string::npos; dot = key.find('.', dot + 1)) {
      tables.insert(key.substr(0, dot));
    }
  }
  for (const DefinedKey& table : empty_tables_) {
    if (tables.contains(table.key)) continue;
    std::vector<std::string> candidates(tables.begin(), tables.end());
    candidates.insert(candidates.end(), {"arms", "sweep", "assume"});
    std::string hint = suggestion(table.key, candidates);
    // Only the first part of [arms.NAME] can be misspelt.
    const std::size_t dot = table.key.find('.');
    if (dot != std::string::npos && !suggestion(table.key.substr(0, dot), {{"arms"}}).empty()) {
      hint = fmt::format("; did you mean 'arms{}'?", table.key.substr(dot));
    }
    throw UsageError("{}: [{}] is empty, and would be ignored{}", table.origin, table.key,
                     hint.empty() ? "; give it a key, or remove it" : hint);
  }
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= 64 && name.front() != '-' &&
         std::all_of(name.begin(), name.end(),
                     [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; });
}

void check_plain_name(std::string_view kind, std::string_view name) {
  if (is_plain_name(name)) return;
  throw UsageError("name the {} '{}' with letters, digits, - and _ only", kind, name);
}

}  // namespace orderfs::lab
