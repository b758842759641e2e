// Small string helpers for messages and settings.
#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orderfs {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);

// The pieces between separators, empty ones too: there is always one more than there are
// separators. They point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
// A list as people type it: "a, b," is {"a", "b"}.
std::vector<std::string> split_list(std::string_view text);

// The finite number that `text` starts with, if it fits. Takes it off `text`.
template <typename Number>
std::optional<Number> take_number(std::string_view& text, auto... base) {
  Number number{};
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number, base...);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  text = {rest, text.end()};
  return number;
}

// Nothing unless all of `text` is such a number.
template <typename Number>
std::optional<Number> number_in(std::string_view text, auto... base) {
  const std::optional<Number> number = take_number<Number>(text, base...);
  return text.empty() ? number : std::nullopt;
}

// The number that follows the first `label` in `text`, or 0.
template <typename Number>
Number number_after(std::string_view label, std::string_view text) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return 0;
  text = trim(text.substr(at + label.size()));
  return take_number<Number>(text).value_or(0);
}

// Spells control characters as \xNN, so that users' text keeps to one line of a terminal.
std::string printable(std::string_view text);

// "; did you mean 'x'?" for the candidate that `word` most likely misspells or shortens, or "".
std::string suggestion(std::string_view word, std::span<const std::string> candidates);

}  // namespace orderfs
