#include "lab/experiment/key_layers.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "lab/inputs/named_files.h"

namespace orderfs::lab {
namespace {

constexpr std::size_t kMostRuns = 100'000;
constexpr std::size_t kMostAssumptions = 30;

// For the key KIND.NAME.REST: the index of NAME among `names`, and the key REST.
std::pair<std::ptrdiff_t, DefinedKey> place_in_tables(const DefinedKey& key,
                                                      const std::vector<std::string>& names) {
  const std::size_t start = key.key.find('.') + 1;
  const std::size_t dot = key.key.find('.', start);
  const std::string name = key.key.substr(start, dot - start);
  const auto table = std::ranges::find(names, name);
  if (table == names.end() || dot == std::string::npos) {
    throw UsageError("{}: {} belongs to no [{}NAME] table{}", key.origin, key.key,
                     key.key.substr(0, start), suggestion(name, names));
  }
  return {table - names.begin(), {key.key.substr(dot + 1), key.values, key.origin}};
}

void check_known(const std::vector<DefinedKey>& keys) {
  for (const DefinedKey& key : keys) {
    if (key.values.empty()) continue;  // an empty table
    const KeySection* section = section_of(canonical_key(key.key));
    if (section == nullptr) {
      const std::string hint = suggest_key(key.key);
      throw UsageError("{}: unknown key '{}'{}", key.origin, key.key,
                       hint.empty() ? "; orderfs run --keys lists them" : hint);
    }
    if (section->scope == KeyScope::whole) {
      throw UsageError("{}: {} is about the whole experiment, and cannot vary", key.origin,
                       key.key);
    }
  }
}

// `varied` says how each of its keys is varied already.
void check_table(const char* kind, const std::string& name, const std::vector<DefinedKey>& keys,
                 const std::map<std::string, const char*>& varied) {
  check_plain_name(kind, name);
  check_known(keys);
  for (const DefinedKey& key : keys) {
    const auto how = varied.find(canonical_key(key.key));
    if (how == varied.end()) continue;
    throw UsageError("{}: the {} {} sets {}, which is {}", key.origin, kind, name, key.key,
                     how->second);
  }
}

Bytes size_of(const DefinedKey& key) {
  Bytes size = sizeof key + key.key.size();
  for (const std::string& value : key.values) size += value.size();
  return size;
}

Bytes size_of(const std::vector<DefinedKey>& keys) {
  Bytes size = 0;
  for (const DefinedKey& key : keys) size += size_of(key);
  return size;
}

}  // namespace

KeyLayers::KeyLayers(const Definition& definition) : by_arm(definition.arms.size()) {
  const DefinedKey* choice_of_cases = nullptr;
  for (const DefinedKey& key : definition.keys) {
    if (add_to_table(definition, key)) continue;
    if (key.key == "case" || key.key == "sweep.case") {
      choice_of_cases = &key;
    } else if (key.key.starts_with("sweep.")) {
      swept.push_back({key.key.substr(key.key.find('.') + 1), key.values, key.origin});
    } else if (key.key.starts_with(kAssumePrefix) || key.key.starts_with(kSearchPrefix)) {
      (key.key.starts_with(kAssumePrefix) ? assumed : searched)
          .push_back(
              {canonical_key(key.key.substr(key.key.find('.') + 1)), key.values, key.origin});
    } else if (const KeySection* known = section_of(key.key);
               known && known->scope == KeyScope::whole) {
      whole.put(key);
    } else {
      common.push_back(key);
    }
  }
  for (const DefinedKey& table : definition.empty_tables) {
    if (add_to_table(definition, table)) continue;
    const bool varied = table.key.starts_with("sweep.") || table.key.starts_with(kAssumePrefix);
    common.push_back({table.key.substr(varied ? table.key.find('.') + 1 : 0), {}, table.origin});
  }
  std::ranges::sort(assumed, {}, &DefinedKey::key);
  sweep_cases(definition, choice_of_cases);
}

// Whether the key is an arm's or a case's.
bool KeyLayers::add_to_table(const Definition& definition, const DefinedKey& key) {
  if (key.key.starts_with("arms.")) {
    auto [arm, own] = place_in_tables(key, definition.arms);
    by_arm[arm].push_back(std::move(own));
    return true;
  }
  if (!key.key.starts_with("cases.")) return false;
  auto [index, own] = place_in_tables(key, definition.cases);
  by_case[definition.cases[index]].push_back(std::move(own));
  return true;
}

void KeyLayers::sweep_cases(const Definition& definition, const DefinedKey* choice) {
  for (const std::string& name : definition.cases) by_case.try_emplace(name);
  DefinedKey key{"case", definition.cases, definition.name};
  if (choice != nullptr) {
    key.values = split_list(choice->text());
    if (key.values.empty()) throw UsageError("{}: {} names no case", choice->origin, choice->key);
    std::set<std::string> seen;
    for (const std::string& name : key.values) {
      if (!by_case.contains(name)) {
        throw UsageError("{}: {} has no case '{}'{}", choice->origin, definition.name, name,
                         suggestion(name, definition.cases));
      }
      if (!seen.insert(name).second) {
        throw UsageError("{}: {} names '{}' twice", choice->origin, choice->key, name);
      }
    }
  }
  if (!key.values.empty()) swept.insert(swept.begin(), std::move(key));
}

void KeyLayers::check(const Definition& definition) const {
  check_known(common);
  check_known({swept.begin() + (by_case.empty() ? 0 : 1), swept.end()});
  check_known(assumed);
  check_known(searched);
  std::map<std::string, const char*> varied;
  for (const DefinedKey& key : swept) varied[canonical_key(key.key)] = "swept";
  for (const DefinedKey& key : assumed) {
    if (!varied.emplace(key.key, "assumed").second) {
      throw UsageError("{}: {} is both assumed and swept", key.origin, key.key);
    }
  }
  for (const DefinedKey& key : searched) {
    if (varied.contains(key.key))
      throw UsageError("{}: {} is both searched and {}", key.origin, key.key, varied[key.key]);
  }
  if (std::max(assumed.size(), searched.size()) > kMostAssumptions) {
    throw UsageError("an experiment may assume or search {} keys at most", kMostAssumptions);
  }
  for (const auto& [name, keys] : by_case) check_table("case", name, keys, varied);
  for (const auto& [name, keys] : by_case) {
    for (const DefinedKey& key : keys) varied[canonical_key(key.key)] = "set by a case";
  }
  for (std::size_t arm = 0; arm < by_arm.size(); ++arm) {
    check_table("arm", definition.arms[arm], by_arm[arm], varied);
  }
}

std::size_t KeyLayers::count_points(int repeats) const {
  const std::size_t arms = std::max<std::size_t>(1, by_arm.size());
  if (arms * repeats > kMostRuns) {
    throw UsageError("{} arms with {} repeats are more than {} runs", arms, repeats, kMostRuns);
  }
  std::size_t points = 1;
  for (const DefinedKey& key : swept) {
    points *= key.values.size();
    if (points * arms * repeats > kMostRuns) {
      throw UsageError("{}: the sweep has more than {} runs", key.origin, kMostRuns);
    }
  }
  Bytes expanded = size_of(common) * points * arms;
  for (const DefinedKey& key : swept) {
    expanded += (sizeof key + size_of(key) / key.values.size()) * points * arms;
  }
  if (!by_case.empty()) {
    const std::vector<std::string>& names = swept.front().values;
    for (const std::string& name : names) {
      expanded += size_of(by_case.at(name)) * (points / names.size()) * arms;
    }
  }
  for (const auto& arm_keys : by_arm) expanded += size_of(arm_keys) * points;
  if (!assumed.empty()) expanded *= repeats;
  if (expanded > kLargestExpansion) {
    throw UsageError("with its keys in every arm at every point, the experiment is larger than {}",
                     exact_size(kLargestExpansion));
  }
  return points;
}

std::vector<std::string> KeyLayers::values_at(std::size_t point) const {
  std::vector<std::string> values(swept.size());
  for (std::size_t i = swept.size(); i-- > 0; point /= swept[i].values.size()) {
    values[i] = swept[i].values[point % swept[i].values.size()];
  }
  return values;
}

Keys KeyLayers::keys_at(const stats::Guesses& machine, const std::vector<std::string>& point,
                        const std::vector<DefinedKey>& arm_keys) const {
  Keys keys;
  for (const DefinedKey& key : common) keys.put(key);
  std::vector<DefinedKey> varied;
  if (!by_case.empty()) varied = by_case.at(point.front());
  for (const DefinedKey& key : assumed)
    varied.push_back({key.key, {machine.at(key.key).value}, key.origin});
  for (std::size_t i = by_case.empty() ? 0 : 1; i < point.size(); ++i) {
    varied.push_back({swept[i].key, {point[i]}, swept[i].origin});
  }
  keys.put_over(varied);
  keys.put_over(arm_keys);
  return keys;
}

}  // namespace orderfs::lab
