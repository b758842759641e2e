// This room holds what the user wrote, before any of it has a meaning: the experiment's file as a
// flat list of dotted keys, and the files that it names. Every key keeps its file and line for
// messages, and every named file is noted, so that it can travel with the results.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/embedded.h"
#include "stats/results/results.h"

namespace orderfs::lab {

inline constexpr std::string_view kAssumePrefix = "assume.";
inline constexpr std::string_view kSearchPrefix = "search.";

struct DefinedKey {
  std::string key;                  // "server.shared_buffers", "arms.sorted.machine.policy"
  std::vector<std::string> values;  // one, unless it was an array
  std::string origin;               // "FILE:LINE" or "--set", for messages

  // The values, joined by commas.
  std::string text() const;
};

// The spelling under which keys are compared: settings of the server and of the machine ignore
// letter case.
std::string canonical_key(const std::string& key);

struct Definition {
  std::string name;
  std::string source;                    // the file's text
  std::filesystem::path directory;       // relative paths start here
  std::vector<std::string> arms;         // in the file's order
  std::vector<std::string> cases;        // in the file's order
  std::vector<DefinedKey> keys;          // in the file's order
  std::vector<DefinedKey> empty_tables;  // without values; no arm or case is among them
  stats::Recipe recipe;                  // how it came about, for a rerun
  std::vector<std::string> warnings;     // of a rerun that may differ from its original

  // Applies KEY=VALUE. A key that is swept, assumed or set by cases is then fixed. Throws
  // UsageError.
  void set(std::string_view assignment);
  // Keeps the named arms, in that order. Throws UsageError.
  void keep_arms(const std::vector<std::string>& names);
};

std::span<const EmbeddedFile> shipped_experiments();

// Throws UsageError.
Definition parse_definition(std::string_view toml, const std::filesystem::path& path);

}  // namespace orderfs::lab
