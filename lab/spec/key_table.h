// This room gives an experiment's keys their meaning. In it these hold:
//
// 1. A key exists if and only if it has a row here. Parsing, shrinking, suggestions, completion and
//    the manual's reference all come from the rows.
// 2. A key that is given is used or refused, and never ignored.
// 3. A file states the full-size machine, and a RunSpec holds the shrunken one.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lab/spec/spec.h"

namespace orderfs::lab {

// Where the values go. A key's default is what its field starts with.
struct KeyValues {
  WholeSpec whole;
  RunSpec run;
  ClientGroup group;
  ActionSpec action;
};

struct Key {
  // A text in place of a field says what the key takes; the room's readers give it its meaning.
  using Field =
      std::variant<std::string_view, bool*, int*, double*, Duration*, Bytes*, std::string*,
                   std::vector<std::string>*, DataKind*, Prewarm*, ClockKind*, Stack*>;
  enum Shrinks : std::uint8_t { never, period, latency, rate };

  std::string_view name;  // NAME stands for one part, or at the end like KEY for all the rest
  Field (*field)(KeyValues&);
  std::string_view help;
  double least = 0;  // of a number
  double most = 0;
  std::span<const char* const> words;  // to choose from, in an enumeration's order
  Shrinks shrinks = never;
  std::string_view usual;  // the default in words, if it depends on other keys
  bool listed = false;     // by --dry-run if it is given, since no derived line shows it
};

enum class KeyScope : std::uint8_t { whole, run, group, action };

struct KeySection {
  std::string_view title;
  KeyScope scope;
  std::string_view prefix;
  std::vector<Key> keys;
};

std::span<const KeySection> key_table();

// The section that has `key`, or null.
const KeySection* section_of(std::string_view key);
// "; did you mean 'x'?", or "".
std::string suggest_key(std::string_view key);
// "KEY=" or each "KEY=WORD", for the keys that have one name.
std::vector<std::string> key_completions();
// The manual's reference page.
std::string describe_keys();

}  // namespace orderfs::lab
