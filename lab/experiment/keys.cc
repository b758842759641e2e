#include "lab/experiment/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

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

const DefinedKey* Keys::find(const std::string& key) {
  known_.insert(key);
  const auto place = places_.find(key);
  return place == places_.end() ? nullptr : &*place->second;
}

std::vector<DefinedKey> Keys::section(const std::string& prefix) {
  std::vector<DefinedKey> found;
  for (const DefinedKey& key : keys_) {
    if (!key.key.starts_with(prefix)) continue;
    known_.insert(key.key);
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

std::string Keys::text(const std::string& key, const std::string& otherwise) {
  const DefinedKey* found = find(key);
  if (found == nullptr) return otherwise;
  if (found->values.size() > 1)
    reject(key, "takes one value; a list belongs under [sweep], and a range under [assume]");
  return std::string(trim(found->values.front()));
}

std::size_t Keys::choice(const std::string& key, std::span<const char* const> words) {
  const std::string value = lower(text(key, words.front()));
  const auto found = std::find(words.begin(), words.end(), value);
  if (found == words.end())
    reject(key, fmt::format("is '{}'; choose from {}", value, fmt::join(words, ",")));
  return found - words.begin();
}

bool Keys::flag(const std::string& key, bool otherwise) {
  if (find(key) == nullptr) return otherwise;
  return choice(key, std::array{"true", "false", "on", "off"}) % 2 == 0;
}

double Keys::number(const std::string& key, double otherwise, double least, double most) {
  if (find(key) == nullptr) return otherwise;
  const std::string value = text(key);
  double number = 0;
  const auto parsed = std::from_chars(value.data(), value.data() + value.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != value.data() + value.size() || std::isnan(number) ||
      number < least || number > most) {
    reject(key, fmt::format("is '{}'; give a number from {} to {}", value, least, most));
  }
  return number;
}

int Keys::integer(const std::string& key, int otherwise, int least, int most) {
  const double value = number(key, otherwise, least, most);
  if (value != std::floor(value)) reject(key, "takes a whole number");
  return static_cast<int>(value);
}

Duration Keys::duration(const std::string& key, Duration otherwise) {
  if (find(key) == nullptr) return otherwise;
  const std::string value = text(key);
  try {
    return parse_duration(value);
  } catch (const UsageError& error) {
    reject(key, fmt::format("is not a time: {}", error.what()));
  }
}

Bytes Keys::size(const std::string& key, Bytes otherwise) {
  if (find(key) == nullptr) return otherwise;
  const std::string value = text(key);
  try {
    return parse_size(value);
  } catch (const UsageError& error) {
    reject(key, fmt::format("is not a size: {}", error.what()));
  }
}

void Keys::reject(const std::string& key, const std::string& reason) {
  const DefinedKey* found = find(key);
  throw UsageError("{}{} {}", found == nullptr ? "" : found->origin + ": ", key, reason);
}

void Keys::reject_unknown() const {
  std::vector<std::string> known(known_.begin(), known_.end());
  for (const DefinedKey& key : keys_) {
    if (known_.contains(key.key)) continue;
    // The keys of these tables are open-ended, so only the table's own name can be matched.
    const std::string rest = key.key.substr(std::min(key.key.find('.'), key.key.size()));
    for (const char* table : {"server", "machine", "sweep", "arms", "assume"})
      known.push_back(table + rest);
    const std::string hint = suggestion(key.key, known);
    throw UsageError("{}: unknown key '{}'{}", key.origin, key.key,
                     hint.empty() ? "; see docs/guide/experiments.md" : hint);
  }
}

void Keys::reject_unknown_tables() const {
  std::set<std::string> tables{"server", "machine.route"};
  for (const std::string& key : known_) {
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

}  // namespace orderfs::lab
