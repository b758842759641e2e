#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "cli/manual/manual.h"
#include "lab/inputs/definition.h"
#include "lab/spec/key_table.h"
#include "scheduler/settings/declarations.h"
#include "scheduler/settings/profiles.h"

namespace orderfs::cli {
namespace {

using Words = std::vector<std::string>;

// Bash splits words at '=', so the words are taken from the line itself. Where nothing matches,
// file names are offered.
constexpr std::string_view kCompletionScript =
    R"(# bash completion for orderfs, generated from its declarations.
_orderfs() {{
  local line=${{COMP_LINE:0:COMP_POINT}} words choices
  read -r -a words <<<"$line"
  [[ $line != *' ' ]] || words+=('')
  local word=${{words[-1]}}
  if ((${{#words[@]}} == 2)); then
    choices='--help --version {commands}'
  else
    local context=${{words[-2]}}
    [[ $word != -* ]] || context=-
    case "${{words[1]}} $context" in
{cases}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "${{choices-}}" -- "$word")
  [[ ${{COMPREPLY[0]-}} != *= ]] || compopt -o nospace 2>/dev/null
  [[ $word != *=* || $COMP_WORDBREAKS != *=* ]] || COMPREPLY=("${{COMPREPLY[@]#*=}}")
}}
complete -o default -F _orderfs orderfs
)";

Words profile_words(const std::string& prefix) {
  Words words;
  for (const auto& profile : scheduler::builtin_profiles()) words.push_back(prefix + profile.name);
  return words;
}

Words setting_words() {
  Words words = profile_words("profile=");
  for (const scheduler::Declaration& setting : scheduler::declarations()) {
    if (setting.key == "profile") continue;
    if (setting.choices.empty()) words.push_back(setting.key + "=");
    for (const std::string& choice : setting.choices) words.push_back(setting.key + "=" + choice);
  }
  return words;
}

Words values_of(const Command& command, const Argument& argument) {
  const std::string& kind = is_option(argument) ? argument.value_name : argument.name;
  if (argument.name == "--profile") return profile_words("");
  if (kind == "KEY=VALUE" && command.name == "run") {
    Words words = lab::key_completions();
    for (const std::string& setting : setting_words()) words.push_back("machine." + setting);
    return words;
  }
  if (kind == "SETTING" || kind == "KEY=VALUE") return setting_words();
  if (kind != "EXPERIMENT") return argument.choices;
  Words names;
  for (const EmbeddedFile& file : lab::shipped_experiments()) {
    names.push_back(std::filesystem::path(file.name).stem());
  }
  return names;
}

std::string completion_case(const std::string& patterns, const Words& choices) {
  return fmt::format("      {}) choices='{}' ;;\n", patterns, fmt::join(choices, " "));
}

// Each matches "COMMAND PREVIOUS-WORD", or "COMMAND -" while an option is being typed.
std::string completion_cases(const Command& command) {
  std::string cases;
  Words options = {"--help"};
  Words positionals;
  for (const Argument& argument : command.arguments) {
    const Words values = values_of(command, argument);
    if (!is_option(argument)) {
      positionals.insert(positionals.end(), values.begin(), values.end());
      continue;
    }
    for (const std::string& name : split_list(argument.name)) {
      options.push_back(name);
      if (!is_flag(argument))
        cases += completion_case(fmt::format("'{} {}'", command.name, options.back()), values);
    }
  }
  cases += completion_case(fmt::format("'{} -'", command.name), options);
  if (positionals.empty()) return cases;
  // A first argument that is a path, such as a mount point, is left to the file names.
  if (values_of(command, command.arguments.front()).empty()) {
    cases += completion_case(fmt::format("'{0} {0}'", command.name), {});
  }
  return cases + completion_case(fmt::format("'{} '*", command.name), positionals);
}

}  // namespace

std::string bash_completion(std::span<const Command> commands) {
  Words names;
  std::string cases;
  for (const Command& command : commands) {
    names.push_back(command.name);
    cases += completion_cases(command);
  }
  return fmt::format(kCompletionScript, fmt::arg("commands", fmt::join(names, " ")),
                     fmt::arg("cases", cases));
}

}  // namespace orderfs::cli
