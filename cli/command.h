// How a subcommand declares itself. Only main.cc sees the argument parser.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace orderfs::cli {

// The exit status of a command that worked, and whose answer is no.
inline constexpr int kAnswerIsNo = 3;

struct Argument {
  std::string name;  // "TRACE" is positional; "--json" and "-o,--output" are options
  // A bool is a flag. An option into a vector may be repeated; a positional one takes the rest.
  std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<long>*> target;
  std::string help;
  std::string value_name;  // of an option, such as "FILE"
  bool required = false;
  std::vector<std::string> choices;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Argument> arguments;
  std::function<int()> run;  // returns the exit status, or throws Error; owns the targets
  // If set, takes the words after the leading options exactly as they are: another program's.
  std::vector<std::string>* verbatim = nullptr;
};

// A subcommand's file defines one of these at namespace scope.
class Registration {
 public:
  explicit Registration(Command (*make)()) { makers().push_back(make); }

  // In order of name.
  static std::vector<Command> all() {
    std::vector<Command> commands;
    for (const auto make : makers()) commands.push_back(make());
    std::ranges::sort(commands, {}, &Command::name);
    return commands;
  }

 private:
  static std::vector<Command (*)()>& makers() {
    static std::vector<Command (*)()> list;
    return list;
  }
};

}  // namespace orderfs::cli
