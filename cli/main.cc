// Parses the command line, runs a subcommand, and turns its failure into an exit status.
#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "lab/run/identity.h"

namespace orderfs::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

void declare(CLI::App& app, const Argument& argument) {
  if (auto* const* flag = std::get_if<bool*>(&argument.target)) {
    app.add_flag(argument.name, **flag, argument.help);
    return;
  }
  CLI::Option* option = nullptr;
  if (auto* const* text = std::get_if<std::string*>(&argument.target)) {
    option = app.add_option(argument.name, **text, argument.help);
  } else if (auto* const* number = std::get_if<std::optional<long>*>(&argument.target)) {
    option = app.add_option_function<long>(
        argument.name, [target = *number](long value) { *target = value; }, argument.help);
  } else {
    // Taken from the raw results: CLI11's own conversion would drop a lone "{}".
    auto* list = std::get<std::vector<std::string>*>(argument.target);
    const auto store = [list](const CLI::results_t& values) {
      *list = values;
      return true;
    };
    option = app.add_option(argument.name, store, argument.help);
    option->expected(1, -1)->take_all()->allow_extra_args(!argument.name.starts_with('-'));
  }
  option->type_name(argument.value_name)->required(argument.required);
  if (!argument.choices.empty()) option->check(CLI::IsMember(argument.choices));
}

// Moves another program's words out of the parser's reach, which would split "[a,b]". Returns how
// many words are left to parse.
int take_verbatim(int argc, char** argv, const Command& command) {
  // Where an option has a value, only "--" shows where the other program's words begin.
  const bool has_values = std::ranges::any_of(
      command.arguments, [](const Argument& argument) { return !argument.value_name.empty(); });
  int own = 2;
  while (own < argc && (has_values || argv[own][0] == '-') && argv[own] != std::string_view("--"))
    ++own;
  const int first = own < argc && argv[own] == std::string_view("--") ? own + 1 : own;
  command.verbatim->assign(argv + first, argv + argc);
  return own;
}

int run(int argc, char** argv) {
  const std::vector<Command> commands = Registration::all();

  CLI::App app("Records, holds and reorders a database's writes on a modelled machine.", "orderfs");
  app.set_version_flag("--version", std::string("orderfs ") + lab::version_and_model());
  app.require_subcommand(0, 1);
  std::vector<std::string> names;
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->footer("Example:\n  " + command.example);
    for (const Argument& argument : command.arguments) declare(*subcommand, argument);
    names.push_back(command.name);
  }
  app.footer("Example:\n  orderfs run quick -o results");

  const std::string first = argc > 1 ? argv[1] : "";
  const auto chosen = std::ranges::find(commands, first, &Command::name);
  const bool known = chosen != commands.end();
  if (!known && !first.starts_with('-')) {
    if (first.empty()) throw UsageError("no command given; see orderfs --help");
    const std::string hint = suggestion(first, names);
    throw UsageError("unknown command '{}'{}", first, hint.empty() ? "; see orderfs --help" : hint);
  }
  if (known && chosen->verbatim != nullptr) argc = take_verbatim(argc, argv, *chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see orderfs {}--help", error.what(), known ? first + " " : "");
  }
  if (!known) throw UsageError("no command given; see orderfs --help");
  const int status = chosen->run();
  if (std::fflush(stdout) != 0) throw Error("cannot write the output: {}", errno_text(errno));
  return status;
}

int complain(const std::exception& error, int status) {
  std::fprintf(stderr, "orderfs: %s\n", printable(error.what()).c_str());
  return status;
}

}  // namespace
}  // namespace orderfs::cli

int main(int argc, char** argv) {
  using namespace orderfs::cli;
  // Whoever started us may have left children's ends unreported, or a standard descriptor closed.
  std::signal(SIGCHLD, SIG_DFL);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
  try {
    return run(argc, argv);
  } catch (const orderfs::UsageError& error) {
    return complain(error, kWrongUsage);
  } catch (const std::exception& error) {
    return complain(error, kFailed);
  }
}
