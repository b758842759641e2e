// The commands that steer a running mount: set, fault, mark and sync.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "control/client.h"
#include "control/messages.h"

namespace orderfs::cli {
namespace {

struct SetArguments {
  std::string mountpoint;
  std::vector<std::string> settings;
  std::string mark;
};

int run_set(const SetArguments& arguments) {
  std::vector<scheduler::Assignment> changes;
  changes.reserve(arguments.settings.size());
  for (const std::string& text : arguments.settings)
    changes.push_back(scheduler::parse_assignment(text));
  control::SetRequest request{.assignments = scheduler::expand_profiles(changes)};
  if (!arguments.mark.empty()) request.mark = arguments.mark;
  const auto reply = control::Client(arguments.mountpoint)
                         .command(ORDERFS_COMMAND_SET, control::encode_set(request));
  for (const auto& change : reply.at("changes")) {
    const auto field = [&](int i) {
      const std::string text = change.at(i);
      return text.empty() ? "(none)" : printable(text);
    };
    fmt::print("{}: {} -> {}\n", field(0), field(1), field(2));
  }
  if (reply.at("changes").empty()) fmt::print("nothing changed\n");
  for (const auto& warning : reply.at("warnings")) {
    fmt::print(stderr, "warning: {}\n", printable(warning.get<std::string>()));
  }
  return 0;
}

const Registration kSet([] {
  const auto given = std::make_shared<SetArguments>();
  return Command{"set",
                 "Change the settings of a running mount, all or none",
                 "orderfs set pgdata policy=elevator cache.dirty_background=200MB",
                 {{"MOUNTPOINT", &given->mountpoint, "The mount", "", true},
                  {"SETTING", &given->settings, "KEY=VALUE, or profile=NAME|FILE", "", true},
                  {"--mark", &given->mark, "Name the phase that starts with this change", "TEXT"}},
                 [given] { return run_set(*given); }};
});

struct FaultArguments {
  std::string mountpoint;
  std::string on;
  std::string path;
  std::string error;
  std::string delay;
  bool drop_dirty = false;
  std::optional<long> times;
  bool clear = false;
};

std::optional<control::Fault> fault_of(const FaultArguments& given) {
  if (given.on.empty()) {
    if (given.path.empty() && given.error.empty() && given.delay.empty() && !given.drop_dirty &&
        !given.times) {
      return std::nullopt;
    }
    throw UsageError("say which calls the fault hits: --on read, write or sync");
  }
  using On = control::Fault::On;
  control::Fault fault{.on = given.on == "read"    ? On::read
                             : given.on == "write" ? On::write
                                                   : On::sync,
                       .error = given.error.empty()    ? 0
                                : given.error == "EIO" ? EIO
                                                       : ENOSPC,
                       .drop_dirty = given.drop_dirty};
  if (!given.path.empty()) fault.pattern = given.path;
  if (!given.delay.empty()) fault.delay = parse_duration(given.delay);
  if (given.times) fault.times = std::max(*given.times, 0L);
  return fault;
}

int run_fault(const FaultArguments& arguments) {
  const std::string request = control::encode_fault({arguments.clear, fault_of(arguments)});
  const auto reply = control::Client(arguments.mountpoint).command(ORDERFS_COMMAND_FAULT, request);
  for (const auto& fault : reply.at("faults"))
    fmt::print("{}\n", printable(fault.get<std::string>()));
  if (reply.at("faults").empty()) fmt::print("no faults are set\n");
  return 0;
}

const Registration kFault([] {
  const auto given = std::make_shared<FaultArguments>();
  return Command{
      "fault",
      "Make chosen calls fail or dawdle, and list the faults that are set",
      "orderfs fault pgdata --on sync --path 'base/*' --error EIO --drop-dirty --times 1",
      {{"MOUNTPOINT", &given->mountpoint, "The mount", "", true},
       {"--on", &given->on, "The calls that it hits", "", false, {"read", "write", "sync"}},
       {"--path", &given->path, "Only files that match, relative to the mount", "GLOB"},
       {"--error", &given->error, "Fail the call", "", false, {"EIO", "ENOSPC"}},
       {"--delay", &given->delay, "Answer this much later", "TIME"},
       {"--drop-dirty", &given->drop_dirty, "A failed sync forgets the dirty pages, as on Linux"},
       {"--times", &given->times, "Fire this often, then go away (default: always)", "N"},
       {"--clear", &given->clear, "Remove all faults first"}},
      [given] { return run_fault(*given); }};
});

struct MarkArguments {
  std::string mountpoint;
  std::string text;
};

const Registration kMark([] {
  const auto given = std::make_shared<MarkArguments>();
  return Command{"mark",
                 "Put a note in the trace; statistics are split at marks",
                 "orderfs mark pgdata 'warm-up done'",
                 {{"MOUNTPOINT", &given->mountpoint, "The mount", "", true},
                  {"TEXT", &given->text, "The note", "", true}},
                 [given] {
                   control::Client(given->mountpoint).mark(given->text);
                   return 0;
                 }};
});

const Registration kSync([] {
  const auto mountpoint = std::make_shared<std::string>();
  return Command{"sync",
                 "Make all that has been written durable, as syncfs does",
                 "orderfs sync pgdata",
                 {{"MOUNTPOINT", mountpoint.get(), "The mount", "", true}},
                 [mountpoint] {
                   control::Client(*mountpoint).sync();
                   return 0;
                 }};
});

}  // namespace
}  // namespace orderfs::cli
