#include "lab/inputs/psql_script.h"

#include <fmt/format.h>

#include <iomanip>
#include <set>
#include <sstream>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "lab/inputs/script_inputs.h"

namespace orderfs::lab {
namespace {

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
