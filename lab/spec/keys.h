// The keys in force for one arm at one point of a sweep. Every method throws UsageError, naming the
// key's file and line.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lab/inputs/definition.h"
#include "lab/spec/key_table.h"

namespace orderfs::lab {

class Keys {
 public:
  Keys() = default;
  Keys(Keys&&) = default;  // and no copy, whose places_ would point into the original

  // Replaces an earlier key of the same name. One without values is an empty table.
  void put(DefinedKey key);
  // The same for keys that override the earlier ones, also by standing for them.
  void put_over(const std::vector<DefinedKey>& layer);

  // The fields of one scope, checked and shrunk. A group's or an action's keys start with `table`,
  // and shrink as the run does.
  KeyValues read(KeyScope scope, const std::string& table = "", const Shrink& shrink = {});

  const DefinedKey* find(const std::string& key);
  // All keys under `prefix`, with the prefix removed.
  std::vector<DefinedKey> section(const std::string& prefix);
  // The names N for which some key starts with `prefix` N and a dot.
  std::vector<std::string> tables(const std::string& prefix) const;
  // "" or 0 if it is not given.
  std::string text(const std::string& key);
  Duration duration(const std::string& key);

  [[noreturn]] void reject(const std::string& key, const std::string& reason);
  // Those of `keys` that are given.
  void reject_any(std::initializer_list<std::string> keys, const std::string& reason);
  // A key that nobody has read. Also an empty table to which no key belongs that was asked for: it
  // is a typo, or unfinished.
  void reject_unused() const;
  bool has_empty_tables() const { return !empty_tables_.empty(); }

 private:
  struct Parser;

  std::list<DefinedKey> keys_;  // in the order in which they were put
  std::map<std::string, std::list<DefinedKey>::iterator> places_;
  std::vector<DefinedKey> empty_tables_;
  std::set<std::string> asked_;
};

// Whether `name` can be a folder's name and a column's: letters, digits, '-' and '_'.
bool is_plain_name(std::string_view name);
// `kind` is such as "arm". Throws UsageError.
void check_plain_name(std::string_view kind, std::string_view name);

}  // namespace orderfs::lab
