#include <algorithm>

#include "base/error.h"
#include "base/processes.h"
#include "base/text.h"
#include "cli/command.h"
#include "lab/server/builds.h"

namespace orderfs::cli {
namespace {

struct ServerArguments {
  std::string action;
  lab::BuildRequest request;
};

void list_servers() {
  const lab::BuiltServers servers = lab::built_servers();
  std::size_t width = 0;
  for (const auto& server : servers) width = std::max(width, server.first.size());
  for (const auto& [name, bin] : servers) {
    fmt::print("{:<{}}  {}\n", printable(name), width, printable(bin.native()));
  }
  if (servers.empty()) fmt::print(stderr, "no server is built; try orderfs server build 18\n");
}

int run_server(const ServerArguments& arguments) {
  if (arguments.action == "list") {
    if (arguments.request != lab::BuildRequest{})
      throw UsageError("server list takes no arguments");
    list_servers();
    return 0;
  }
  const lab::BuildRequest& request = arguments.request;
  const bool patch = arguments.action == "patch";
  if (patch && (request.version.empty() || request != lab::BuildRequest{request.version}))
    throw UsageError("server patch takes only a VERSION, as in orderfs server patch 18");
  replace_process(patch ? lab::print_patch_command(request.version) : lab::build_command(request));
}

const Registration kServer([] {
  const auto given = std::make_shared<ServerArguments>();
  lab::BuildRequest& request = given->request;
  return Command{
      "server",
      "Build a PostgreSQL for experiments, or list those that are built",
      "orderfs server build 18",
      {{"ACTION",
        &given->action,
        "Build a server and print its bin directory, list the servers, or print the orderfs patch",
        "",
        true,
        {"build", "list", "patch"}},
       {"VERSION", &request.version,
        "Build a release of this major version: 15 or 18, or 13 to 18 with --stock"},
       {"--source", &request.source, "Build a copy of this source tree instead", "DIR"},
       {"--patch", &request.patches, "Apply this patch, as patch -p1 does; may be repeated",
        "FILE"},
       {"--name", &request.name,
        "Its name as a pg_bin (default: patched-VERSION or the tree's name, and the patches')",
        "NAME"},
       {"--stock", &request.stock, "Leave out the orderfs patch"},
       {"--configure", &request.configure_options,
        "An option for configure, as in --configure=--with-icu; may be repeated", "OPTION"},
       {"--check", &request.check, "Also run make check, with sorting on and off"}},
      [given] { return run_server(*given); }};
});

}  // namespace
}  // namespace orderfs::cli
