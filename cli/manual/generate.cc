// The build runs this. Usage: generate_manual DIR, which gets man1/ and completions/.
#include <algorithm>
#include <cstdio>

#include "base/fd.h"
#include "cli/manual/manual.h"

int main(int argc, char** argv) try {
  using namespace orderfs::cli;
  if (argc != 2) throw std::invalid_argument("give the output directory");
  std::vector<Command> commands;
  for (const auto make : Registration::all()) commands.push_back(make());
  std::sort(commands.begin(), commands.end(),
            [](const Command& a, const Command& b) { return a.name < b.name; });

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
