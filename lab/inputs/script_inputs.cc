#include "lab/inputs/script_inputs.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <iomanip>
#include <regex>
#include <sstream>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace orderfs::lab {
namespace {

constexpr std::size_t kLongestName = 255;
constexpr std::size_t kMostMatches = 1000;

// Its words and its quoted strings. A variable in one stands for anything.
std::set<std::string> possible_names(const std::string& text) {
  static const std::regex variable(R"(\$?\{\w*\}|\$\w+|%[sd])");
  std::set<std::string> names;
  for (const char* separators : {"'\n", "\"\n", " \t\r\n'\"`=<>|&;,()@"}) {
    std::vector<std::string> pieces;
    for (const std::string& piece : boost::split(pieces, text, boost::is_any_of(separators))) {
      if (piece.size() <= kLongestName) names.insert(std::regex_replace(piece, variable, "*"));
    }
  }
  names.erase("");
  return names;
}

std::vector<std::filesystem::path> matches_of(const std::filesystem::path& pattern,
                                              const NamedFiles& files) {
  if (pattern.filename().native().find('*') == std::string::npos) return {pattern};
  std::vector<std::filesystem::path> names;
  glob_t found{};
  const std::filesystem::path folder = pattern.parent_path();
  ::glob((files.path(folder / ".") / pattern.filename()).c_str(), 0, nullptr, &found);
  for (std::size_t i = 0; i < found.gl_pathc && found.gl_pathc <= kMostMatches; ++i) {
    names.push_back(folder / std::filesystem::path(found.gl_pathv[i]).filename());
  }
  ::globfree(&found);
  return names;
}

void mention_file(const std::filesystem::path& name, NamedFiles& files);

// `script` has `text` in it; it is empty for a word of the command itself.
void mention_names_in(const std::string& text, const std::filesystem::path& script,
                      NamedFiles& files) {
  for (const std::string& name : possible_names(text)) {
    if (name.starts_with('/')) files.note_outside(name);
    // What follows $HERE or $(dirname "$0") is a relative name too.
    const std::string relative = name.substr(std::min(name.find_first_not_of("*)/"), name.size()));
    const bool suffix = name.starts_with("*.");
    if (relative.empty() || (name.starts_with('*') && name[1] != '/' && !suffix)) continue;
    for (const std::filesystem::path& folder : {std::filesystem::path(), script.parent_path()}) {
      for (const auto& match : matches_of(folder / (suffix ? name : relative), files)) {
        mention_file(match, files);
      }
      // A module is imported by its stem.
      if (script.has_extension())
        mention_file(folder / (relative + script.extension().native()), files);
    }
  }
}

void mention_file(const std::filesystem::path& name, NamedFiles& files) {
  const std::filesystem::path normal = name.lexically_normal();
  if (files.mentioned.contains(normal) || !files.mention(normal)) return;
  const std::filesystem::path path = files.path(normal);
  if (std::filesystem::file_size(path) > kMiB || ::access(path.c_str(), R_OK) != 0) return;
  if (!is_program(path) && path.extension() != ".sql") return;
  const std::string text = read_file(path);
  if (text.find('\0') == std::string::npos) mention_names_in(text, normal, files);
}

// The first argument in `text`, with or without quotes.
std::string first_argument(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string word;
  words >> std::quoted(word, '\'', '\\');
  if (word.ends_with(';')) word.pop_back();
  return word;
}

// psql works in `folder`, and the script stands in `own_folder`.
void mention_inputs(std::string_view script, const std::filesystem::path& folder,
                    const std::filesystem::path& own_folder, NamedFiles& files,
                    std::set<std::filesystem::path>& seen) {
  mention_quoted_paths(script, files);
  for (std::string_view line : split(script, '\n')) {
    line.remove_prefix(std::min(line.find('\\'), line.size()));
    const std::string command = lower(line.substr(0, line.find_first_of(" \t")));
    if (command == "\\!" || line.find('`') != std::string_view::npos) {
      mention_word(std::string(line), files);
    } else if (command == "\\copy") {
      const std::size_t from = lower(line).find(" from ");
      const std::string input =
          from == std::string::npos ? "" : first_argument(line.substr(from + 6));
      if (!input.starts_with('/')) files.mention(folder / input);
      continue;
    }
    const bool relative = command == "\\ir" || command == "\\include_relative";
    if (!relative && command != "\\i" && command != "\\include") continue;
    const std::filesystem::path name =
        ((relative ? own_folder : folder) / first_argument(line.substr(command.size())))
            .lexically_normal();
    if (name.is_absolute()) files.note_outside(name);
    if (!(name.is_absolute() || files.mention(name)) || !seen.insert(name).second) continue;
    try {
      mention_inputs(read_file(files.path(name), kMiB), folder, name.parent_path(), files, seen);
    } catch (const Error&) {  // so large a script is a dump, which names no others
    }
  }
}

}  // namespace

void mention_word(const std::string& word, NamedFiles& files) {
  if (!files.searched.insert(word).second) return;
  mention_names_in(word, "", files);
  // Such as a dump in the directory format, and not a cluster, or results that grow.
  const std::filesystem::path folder = word.substr(word.find('=') + 1);
  const auto has = [&](const char* name) {
    return ::access(files.path(folder / name).c_str(), F_OK) == 0;
  };
  if (folder.is_absolute() || folder.native().find_first_not_of("./") == std::string::npos ||
      !has(".") || has("PG_VERSION") || has("results.json")) {
    return;
  }
  for (const auto& match : matches_of(folder / "*", files)) mention_file(match, files);
}

void mention_quoted_paths(std::string_view sql, NamedFiles& files) {
  for (const std::string_view piece : split(sql, '\'')) {
    if (piece.starts_with('/')) files.note_outside(piece);
  }
}

bool is_program(const std::filesystem::path& path) {
  constexpr std::string_view kExtensions[] = {".sh", ".bash", ".py", ".lua", ".pl",
                                              ".rb", ".js",   ".so", ".jar"};
  return ::access(path.c_str(), X_OK) == 0 ||
         std::ranges::count(kExtensions, path.extension().native()) != 0;
}

std::string script_in(const std::filesystem::path& folder, const std::string& script,
                      NamedFiles& files) {
  std::error_code unreachable;
  const auto place = std::filesystem::canonical(files.path(folder / "."), unreachable);
  std::set<std::filesystem::path> seen;
  mention_inputs(script, folder, folder, files, seen);
  if (unreachable || script.find('\\') == std::string::npos) return script;
  return fmt::format(R"(\cd {} \\ {})", postgres::quoted_value(place.native()), script);
}

std::string_view as_written(std::string_view script) {
  constexpr std::string_view kEnd = R"(' \\ )";
  const std::size_t end = script.find(kEnd);
  if (!script.starts_with(R"(\cd ')") || end == std::string_view::npos) return script;
  return script.substr(end + kEnd.size());
}

}  // namespace orderfs::lab
