// The build runs this. Usage: generate_manual DIR, which gets man1/ and completions/.
#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "base/fd.h"
#include "cli/manual/manual.h"

namespace orderfs::cli {
namespace {

// Text that may start a line: a leading '.' or '\'' would be a request.
std::string roff(std::string text) {
  constexpr std::pair<const char*, const char*> kEscapes[] = {
      {"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\n", "\n\\&"}};
  for (const auto& [plain, escaped] : kEscapes) boost::replace_all(text, plain, escaped);
  return "\\&" + text;
}

std::string man_heading(const std::string& name, const std::string& summary) {
  return fmt::format(
      ".TH {} 1 \"\" \"orderfs {}\" \"orderfs manual\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
      boost::to_upper_copy(name), ORDERFS_VERSION, name, roff(summary).substr(2));
}

// "-o, --output FILE" or "TRACE...", with its fonts.
std::string man_term(const Argument& argument) {
  if (!is_option(argument)) {
    const bool many = std::holds_alternative<std::vector<std::string>*>(argument.target);
    return fmt::format("\\fI{}\\fR{}", roff(argument.name), many ? "..." : "");
  }
  const std::string names = boost::replace_all_copy(argument.name, ",", "|");
  if (is_flag(argument)) return fmt::format("\\fB{}\\fR", roff(names));
  const std::string value = argument.choices.empty()
                                ? argument.value_name
                                : fmt::format("{}", fmt::join(argument.choices, "|"));
  return fmt::format("\\fB{}\\fR \\fI{}\\fR", roff(names), roff(value));
}

std::string program_man_page(std::span<const Command> commands) {
  std::string page = man_heading("orderfs", "record, hold and reorder a database's writes");
  page += R"(.SH SYNOPSIS
\fBorderfs\fR \fICOMMAND\fR [\fIARGUMENT\fR...]
.br
\fBorderfs\fR \fB\-\-help\fR|\fB\-\-version\fR
.SH DESCRIPTION
A FUSE filesystem to mount under a database.
It records every write and sync, holds dirty pages and releases them as a chosen kernel, controller
and disk would, and makes the database wait as long as that machine would have.
.SH COMMANDS
)";
  for (const Command& command : commands) {
    page += fmt::format(".TP\n.BR orderfs\\-{} (1)\n{}\n", command.name, roff(command.summary));
  }
  return page + R"(.SH EXIT STATUS
0 when done, 1 after a failure, and 2 for wrong usage.
.SH SEE ALSO
The manual, in
.I share/doc/orderfs
under the installation's prefix.
)";
}

std::string command_man_page(const Command& command) {
  std::string page = man_heading("orderfs-" + command.name, command.summary);
  page += fmt::format(".SH SYNOPSIS\n\\fBorderfs {}\\fR\n", command.name);
  for (const Argument& argument : command.arguments) {
    page += argument.required ? man_term(argument) + "\n" : "[" + man_term(argument) + "]\n";
  }
  if (!command.arguments.empty()) page += ".SH ARGUMENTS\n";
  for (const Argument& argument : command.arguments) {
    page += fmt::format(".TP\n{}\n{}\n", man_term(argument), roff(argument.help));
  }
  return page +
         fmt::format(".SH EXAMPLE\n{}\n.SH SEE ALSO\n.BR orderfs (1)\n", roff(command.example));
}

}  // namespace
}  // namespace orderfs::cli

int main(int argc, char** argv) try {
  using namespace orderfs::cli;
  if (argc != 2) throw std::invalid_argument("give the output directory");
  const std::vector<Command> commands = Registration::all();

  const std::filesystem::path directory = argv[1];
  for (const char* folder : {"man1", "completions"}) {
    std::filesystem::create_directories(directory / folder);
  }
  orderfs::write_file(directory / "man1/orderfs.1", program_man_page(commands));
  for (const Command& command : commands) {
    orderfs::write_file(directory / "man1" / ("orderfs-" + command.name + ".1"),
                        command_man_page(command));
  }
  orderfs::write_file(directory / "completions/orderfs", bash_completion(commands));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "generate_manual: %s\n", error.what());
  return 1;
}
