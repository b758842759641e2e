// Small string helpers for messages and settings.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace orderfs {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);

// Spells control characters as \xNN, so that users' text keeps to one line of a terminal.
std::string printable(std::string_view text);

// "; did you mean 'x'?" for the candidate that `word` most likely misspells, or "".
std::string suggestion(std::string_view word, std::span<const std::string> candidates);

}  // namespace orderfs
