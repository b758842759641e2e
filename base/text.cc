#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace orderfs {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replace = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replace, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::vector<std::string> words_in_name(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return c == '.' || c == '_' || c == '-'; }, ',');
  std::vector<std::string> words = split_list(name);
  std::ranges::sort(words);
  return words;
}

// The candidates that have every word of `typed`, as "cloud-gp3" has "gp3".
std::vector<std::string> completions(const std::string& typed,
                                     std::span<const std::string> candidates) {
  const std::vector<std::string> words = words_in_name(typed);
  std::vector<std::string> found;
  for (const std::string& candidate : candidates) {
    if (!words.empty() && std::ranges::includes(words_in_name(lower(candidate)), words) &&
        std::ranges::count(found, candidate) == 0) {
      found.push_back(candidate);
    }
  }
  return found;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  for (const std::string_view piece : split(text, ',')) {
    if (!trim(piece).empty()) items.emplace_back(trim(piece));
  }
  return items;
}

std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char c : text) {
    result += c < 0x20 || c == 0x7f ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  }
  return result;
}

std::string suggestion(std::string_view word, std::span<const std::string> candidates) {
  const std::string typed = lower(word.substr(0, 100));
  const std::string* best = nullptr;
  std::size_t best_distance = std::max<std::size_t>(2, typed.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    // A key typed without its section is as near as one wrong letter.
    const std::size_t distance =
        candidate.ends_with("." + typed) ? 1 : edit_distance(typed, lower(candidate));
    if (distance < best_distance) {
      best = &candidate;
      best_distance = distance;
    }
  }
  if (best_distance > 1) {
    constexpr std::size_t kMostOffered = 3;
    const std::vector<std::string> longer = completions(typed, candidates);
    if (!longer.empty() && longer.size() <= kMostOffered) {
      return fmt::format("; did you mean '{}'?", fmt::join(longer, "' or '"));
    }
  }
  return best == nullptr ? "" : fmt::format("; did you mean '{}'?", *best);
}

}  // namespace orderfs
