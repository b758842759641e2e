// What is made from the table of keys for people: suggestions, completion and the reference.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "lab/spec/key_table.h"

namespace orderfs::lab {
namespace {

// The names that a row may have, with the parts of `key` in place of NAME and KEY.
std::vector<std::string> names_like(std::string_view key, const KeySection& section,
                                    const Key& row) {
  const std::vector<std::string_view> given = split(key, '.');
  std::vector<std::string> names{fmt::format("{}{}", section.prefix, row.name)};
  if (section.scope == KeyScope::group) names.push_back(fmt::format("workload.NAME.{}", row.name));
  for (std::string& name : names) {
    std::vector<std::string_view> parts = split(name, '.');
    for (std::size_t i = 0; i < std::min(parts.size(), given.size()); ++i) {
      if (parts[i] != "NAME" && parts[i] != "KEY") continue;
      parts[i] = i + 1 == parts.size() ? std::string_view(given[i].begin(), key.end()) : given[i];
    }
    name = fmt::to_string(fmt::join(parts, "."));
  }
  return names;
}

// The columns of the reference that say what a key takes, and its default.
struct Described {
  const Key& row;
  using Columns = std::pair<std::string, std::string>;

  Columns operator()(std::string_view takes) const { return {std::string(takes), ""}; }
  Columns operator()(const bool* flag) const { return {"switch", *flag ? "true" : "false"}; }
  Columns operator()(const Duration* time) const { return {"time", exact_duration(*time)}; }
  Columns operator()(const Bytes* size) const { return {"size", exact_size(*size)}; }
  Columns operator()(const std::vector<std::string>* /*list*/) const { return {"list", ""}; }
  Columns operator()(const std::string* text) const { return {"text", *text}; }
  Columns operator()(const auto* value) const {
    if constexpr (std::is_enum_v<std::remove_pointer_t<decltype(value)>>) {
      return {"", word_for(*value)};
    } else {
      return {fmt::format("{} to {}", row.least, row.most), fmt::to_string(*value)};
    }
  }
};

}  // namespace

const KeySection* section_of(std::string_view key) {
  for (const KeySection& section : key_table()) {
    for (const Key& row : section.keys) {
      if (std::ranges::count(names_like(key, section, row), key) != 0) return &section;
    }
  }
  return nullptr;
}

std::string suggest_key(std::string_view key) {
  std::vector<std::string> candidates;
  for (const KeySection& section : key_table()) {
    for (const Key& row : section.keys) {
      for (std::string& name : names_like(key, section, row)) {
        if (name.find("NAME") == std::string::npos && !name.ends_with("KEY"))
          candidates.push_back(std::move(name));
      }
    }
  }
  return suggestion(key, candidates);
}

std::vector<std::string> key_completions() {
  std::vector<std::string> words;
  for (const KeySection& section : key_table()) {
    for (const Key& row : section.keys) {
      const std::string name = fmt::format("{}{}=", section.prefix, row.name);
      if (name != lower(name)) continue;
      if (row.words.empty()) words.push_back(name);
      for (const char* word : row.words) words.push_back(name + word);
    }
  }
  return words;
}

std::string describe_keys() {
  constexpr std::array kShrinking{"", " Divided by `shrink.time`.", " Slowed with the device.",
                                  " Slowed with the device."};
  std::string page =
      "# The keys of an experiment\n\n"
      "`orderfs run --keys` prints this page. An arm, a case, a sweep or an assumption may set any "
      "key\nthat is not about the whole. For several groups of clients, write `workload.NAME.` in "
      "place of\n`workload.`. Paths are relative to the experiment's file.\n";
  KeyValues defaults;
  for (const KeySection& section : key_table()) {
    page +=
        fmt::format("\n## {}\n\n|Key|Takes|Default|Meaning|\n|---|---|---|---|\n", section.title);
    for (const Key& row : section.keys) {
      auto [takes, usual] = std::visit(Described{row}, row.field(defaults));
      if (!row.words.empty()) takes = fmt::format("`{}`", fmt::join(row.words, "`, `"));
      page +=
          fmt::format("|`{}{}`|{}|{}|{}{}|\n", section.prefix, row.name, takes,
                      row.usual.empty() ? usual : row.usual, row.help, kShrinking.at(row.shrinks));
    }
  }
  return page;
}

}  // namespace orderfs::lab
