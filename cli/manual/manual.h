// The man pages and the bash completion, from the subcommands' own declarations.
#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace orderfs::cli {

std::string bash_completion(std::span<const Command> commands);

inline bool is_option(const Argument& argument) { return argument.name.starts_with('-'); }
inline bool is_flag(const Argument& argument) {
  return std::holds_alternative<bool*>(argument.target);
}

}  // namespace orderfs::cli
