#include "base/escape.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>

#include "base/text.h"

namespace orderfs {
namespace {

// The length of the well-formed character that `text` starts with, or 0 (RFC 3629, section 4).
std::size_t character_length(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* end = text.begin();
  const utf::code_point point = utf::utf_traits<char>::decode(end, text.end());
  return point == utf::illegal || point == utf::incomplete ? 0 : end - text.begin();
}

bool starts_with_any(std::string_view text, std::string_view letters) {
  return !text.empty() && letters.find(text.front()) != std::string_view::npos;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    result += text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return result;
}

std::string csv_field(std::string_view text) {
  std::string field = valid_utf8(text);
  if (starts_with_any(trim(field), "=+-@") || starts_with_any(field, "'\t\r")) {
    field.insert(0, 1, '\'');
  }
  // Spreadsheets also split at semicolons and tabs, depending on the locale.
  if (field.find_first_of("\",;\t\r\n") == std::string::npos) return field;
  return '"' + boost::replace_all_copy(field, "\"", "\"\"") + '"';
}

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char letter : valid_utf8(text)) {
    if (letter < 0x20 || letter == '<') {
      result += fmt::format("\\u{:04x}", letter);
      continue;
    }
    if (letter == '"' || letter == '\\') result += '\\';
    result += static_cast<char>(letter);
  }
  return result + '"';
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(text);
  }
  // Only $'...' can spell a control character, or a byte that is not UTF-8.
  const bool spelt = printable(valid_utf8(text)) != text;
  std::string word;
  for (const char letter : text) {
    if (spelt && (letter == '\'' || letter == '\\')) word += '\\';
    if (!spelt && letter == '\'') word += "'\\'";
    word += letter;
  }
  return fmt::format("{}'{}'", spelt ? "$" : "", printable(valid_utf8(word)));
}

std::string shell_path(std::string_view path) {
  return (path.starts_with('-') ? "./" : "") + shell_word(path);
}

}  // namespace orderfs
