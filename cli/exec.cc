#include <cstdlib>

#include "base/error.h"
#include "base/processes.h"
#include "cli/command.h"
#include "control/client.h"

namespace orderfs::cli {
namespace {

struct ExecArguments {
  std::vector<std::string> command;
  bool print_shim = false;
};

void append_to_list(const char* variable, const std::string& item) {
  const char* others = std::getenv(variable);
  const std::string list = others != nullptr && *others != '\0' ? others + (":" + item) : item;
  ::setenv(variable, list.c_str(), 1);
}

int run_exec(const ExecArguments& arguments) {
  const std::string shim = control::shim_path();
  if (arguments.print_shim) {
    fmt::print("{}\n", shim);
    return 0;
  }
  if (arguments.command.empty())
    throw UsageError("no command given; write orderfs exec -- COMMAND");
  // The loader splits LD_PRELOAD at spaces and colons, and has no escape for them.
  if (shim.find_first_of(" :") != std::string::npos) {
    throw Error(
        "the shim's path {} has a space or a colon, which LD_PRELOAD cannot carry; "
        "copy it elsewhere and name the copy in ORDERFS_SHIM",
        shim);
  }
  append_to_list("LD_PRELOAD", shim);
  // AddressSanitizer refuses to start behind a preloaded library, in case that library replaces
  // malloc. The shim does not.
  append_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
  replace_process(arguments.command);
}

const Registration kExec([] {
  const auto given = std::make_shared<ExecArguments>();
  return Command{"exec",
                 "Run a program with the shim, so that its syncs and hints reach the mount",
                 "orderfs exec -- pg_ctl -D pgdata start",
                 {{"COMMAND", &given->command, "The program and its arguments, after --"},
                  {"--print-shim", &given->print_shim, "Print the shim's path, for LD_PRELOAD"}},
                 [given] { return run_exec(*given); },
                 &given->command};
});

}  // namespace
}  // namespace orderfs::cli
