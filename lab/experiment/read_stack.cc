#include "lab/experiment/read_stack.h"

#include <fmt/core.h>

#include "base/text.h"

namespace orderfs::lab {

void read_stack(Keys& keys, RunSpec& spec) {
  spec.stack = Stack(keys.choice("stack", kStackWords));
  if (spec.stack == Stack::model || spec.clock == ClockKind::wall) return;
  // So that one --set checks any experiment.
  const auto by_command = [&](const char* key) { return keys.find(key)->origin == "--set"; };
  if (by_command("stack") && !by_command("clock")) {
    spec.clock = ClockKind::wall;
    return;
  }
  keys.reject("stack",
              fmt::format("cannot be {} on the virtual clock, since the kernel keeps real time; "
                          "give clock = \"wall\" with it",
                          word_for(spec.stack)));
}

void check_stack(Keys& keys, const RunSpec& spec) {
  if (spec.stack == Stack::model) return;
  if (!spec.modelled()) {
    keys.reject("stack", "needs a modelled device under it; give [machine] a profile");
  }
  for (const scheduler::Route& route : spec.machine.routes) {
    const std::vector<std::string> paths = split_list(route.paths);
    if (paths.size() == 1 && is_plain_name(paths.front()) && !route.storage.device.real()) continue;
    keys.reject("stack",
                fmt::format("gives each route a filesystem, so route.{} must be a modelled device "
                            "that holds one directory at the top of the cluster, such as pg_wal",
                            route.name));
  }
}

}  // namespace orderfs::lab
