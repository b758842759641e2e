#include "lab/spec/figure_pattern.h"

#include <regex>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace orderfs::lab {
namespace {

// std::regex recurses for each character of both.
constexpr std::size_t kLongestPattern = 200;
constexpr std::size_t kLongestSearchedLine = 2000;

std::regex compile_pattern(const std::string& pattern) {
  if (pattern.size() > kLongestPattern) {
    throw UsageError("is longer than {} characters", kLongestPattern);
  }
  try {
    std::regex compiled(pattern);
    if (compiled.mark_count() == 1) return compiled;
  } catch (const std::regex_error& error) {
    throw UsageError("is not a regular expression: {}", error.what());
  }
  throw UsageError("needs exactly one group, around the number, as in 'rows: ([0-9.]+)'");
}

// A line is drawn anew after a carriage return, after the terminal's code for one, or by
// backspaces.
std::string with_drawings_as_lines(std::string_view output) {
  std::string text;
  for (const char letter : output) {
    if (letter != '\b') {
      text += letter == '\r' ? '\n' : letter;
    } else if (!text.empty() && text.back() != '\n') {
      text.pop_back();
    }
    if (letter != 'G') continue;
    for (const std::string_view code : {"\033[G", "\033[0G", "\033[1G"}) {
      if (text.ends_with(code)) text.replace(text.size() - code.size(), code.size(), "\n");
    }
  }
  return text;
}

}  // namespace

std::optional<double> find_figure(const std::string& pattern, std::string_view output) {
  const std::regex compiled = compile_pattern(pattern);
  if (output.empty()) return std::nullopt;
  const std::string drawings = with_drawings_as_lines(output);
  const std::vector<std::string_view> lines = split(drawings, '\n');
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    std::cmatch match;
    if (line->empty() || line->size() > kLongestSearchedLine ||
        !std::regex_search(line->data(), line->data() + line->size(), match, compiled)) {
      continue;
    }
    const std::string text(trim(match.str(1)));
    const std::optional<double> value = number_in<double>(text);
    if (!value) throw Error("'{}' is not a number", printable(text));
    return value;
  }
  return std::nullopt;
}

}  // namespace orderfs::lab
