// An experiment's keys, by whom they apply to: all runs, a case, a point of the sweep or an arm.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lab/spec/keys.h"

namespace orderfs::lab {

// Every method throws UsageError.
struct KeyLayers {
  explicit KeyLayers(const Definition& definition);

  // Every key is known. Only one of the cases, the sweep, an assumption and the arms may vary a
  // key.
  void check(const Definition& definition) const;
  // Refuses an experiment that is too large, before any of it is expanded.
  std::size_t count_points(int repeats) const;
  // The swept keys' values at one point. The last key changes fastest.
  std::vector<std::string> values_at(std::size_t point) const;
  Keys keys_at(const stats::Guesses& machine, const std::vector<std::string>& point,
               const std::vector<DefinedKey>& arm_keys) const;

  Keys whole;  // the experiment as such
  std::vector<DefinedKey> common;
  std::vector<DefinedKey> swept;    // if there are cases, the first is `case`, with their names
  std::vector<DefinedKey> assumed;  // by key, so that their order in the file is of no account
  std::vector<DefinedKey> searched;
  std::map<std::string, std::vector<DefinedKey>> by_case;
  std::vector<std::vector<DefinedKey>> by_arm;

 private:
  bool add_to_table(const Definition& definition, const DefinedKey& key);
  void sweep_cases(const Definition& definition, const DefinedKey* choice);
};

}  // namespace orderfs::lab
