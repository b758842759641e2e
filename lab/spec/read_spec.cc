#include "lab/spec/read_spec.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "lab/inputs/script_inputs.h"
#include "lab/spec/readers.h"
#include "lab/spec/server_settings.h"

namespace orderfs::lab {
namespace {

using namespace std::chrono_literals;

Duration usual_step_limit(Keys& keys, const RunSpec& spec) {
  // Loading, filling the pool and recovery take longer with more data, and on a slowed device.
  const double for_data = static_cast<double>(spec.data.approximate_size) / kMiB *
                              std::max(1.0, spec.shrink.slowdown()) +
                          static_cast<double>(spec.data.wal_reserve) / (50 * kMiB);
  const Duration load_limit = keys.duration("measure.limit");
  return (load_limit > 0s ? std::max<Duration>(load_limit, 30s) : 1h) +
         from_seconds(std::min(std::round(for_data), to_seconds(365 * 24h)));
}

void complete_measure(Keys& keys, RunSpec& spec) {
  Measure& measure = spec.measure;
  const bool timed = measure.duration > 0s;
  if (keys.find("measure.checkpoints") == nullptr && (timed || !spec.commands.empty())) {
    measure.checkpoints = 0;
  }
  if (timed == (measure.checkpoints > 0) && (timed || spec.commands.empty())) {
    keys.reject("measure.checkpoints", "or measure.duration must be above 0, but not both");
  }
  if (measure.bin < 1ms) keys.reject("measure.bin", "must be at least 1ms after shrinking");
  // The server refuses more than a day, and says so once the plan is made.
  const Duration timeout = std::min<Duration>(checkpoint_timeout(spec.server), 24h);
  if (measure.cycle == 0s || measure.cycle > timeout) measure.cycle = timeout;
  if (measure.limit == 0s) {
    // An overloaded device stretches a cycle far past the timeout.
    const Duration cycles = 5 * (measure.checkpoints + 1) * timeout;
    measure.limit =
        measure.until_commands_end() ? 24h : measure.warmup + measure.duration + cycles + 2min;
  }
  if (measure.step_limit == 0s) measure.step_limit = usual_step_limit(keys, spec);
}

std::string default_check(const RunSpec& spec) {
  if (!spec.commands.empty() || !spec.actions.empty()) return "";  // they may change any row
  if (spec.data.kind == DataKind::order_entry) return shipped_sql("order-entry-check.sql");
  if (spec.data.kind != DataKind::pgbench) return "";
  for (const ClientGroup& group : spec.groups) {
    for (const Script& script : group.scripts) {
      if (!script.text.empty()) return "";  // a user's script need not keep the balances equal
    }
  }
  return shipped_sql("pgbench-check.sql");
}

// Nobody can tell from a command's words how many connections it will open.
void make_room_for_clients(Keys& keys, RunSpec& spec) {
  constexpr int kUsualMost = 100;
  constexpr int kSpare = 10;
  constexpr int kForCommands = 500;
  const bool commands = !spec.commands.empty() || std::ranges::any_of(spec.actions, [](auto& one) {
    return !one.task.words.empty();
  });
  const int wanted = spec.clients() + (commands ? kForCommands : kSpare);
  if (wanted > kUsualMost) spec.server.try_emplace("max_connections", std::to_string(wanted));
  const int allowed = number_in<int>(keys.text("server.max_connections")).value_or(0);
  int clients = 0;
  for (const ClientGroup& group : spec.groups) clients += group.clients;
  for (const TaskSpec& command : spec.commands) {
    const bool named = keys.find("workload." + command.name + ".clients") != nullptr;
    if (named || keys.find("workload.clients") != nullptr) clients += command.clients;
  }
  if (allowed > 0 && allowed < clients) {
    keys.reject("server.max_connections", fmt::format("is too few for {} clients", clients));
  }
}

}  // namespace

std::string shipped_sql(std::string_view name) {
  for (const EmbeddedFile& file : shipped_sql()) {
    if (file.name == name) return std::string(file.content);
  }
  throw Error("this build lacks lab/sql/{}", name);
}

std::string server_choice(const std::string& pg_bin, const std::filesystem::path& directory) {
  std::string word = lower(pg_bin);
  if (word.empty() || word == "stock" || word == "patched" || word == "none") return word;
  std::error_code ignored;
  const bool is_path = word.find('/') != std::string::npos ||
                       std::filesystem::exists(directory / pg_bin / "postgres", ignored);
  return is_path ? (directory / pg_bin).string() : pg_bin;
}

RunSpec read_spec(Keys& keys, NamedFiles& files) {
  RunSpec spec = keys.read(KeyScope::run).run;
  spec.pg_bin = server_choice(spec.pg_bin, files.locate(""));
  read_clock(keys, spec);
  if (spec.has_server()) {
    for (const DefinedKey& key : keys.section("server.")) spec.stated.insert(key.key);
    read_include(keys, files, spec);
    read_server_settings(keys, spec);
    read_data(keys, files, spec);
  } else {
    read_directory(keys, files, spec);
  }
  read_workload(keys, files, spec);
  complete_measure(keys, spec);
  read_actions(keys, files, spec);
  if (keys.find("data.check") == nullptr) spec.check = default_check(spec);
  mention_quoted_paths(spec.check, files);
  read_machine(keys, files, spec);
  keys.reject_unused();
  if (spec.has_server()) {
    make_room_for_clients(keys, spec);
  } else {
    complete_programs(keys, files, spec);
  }
  if (spec.measure.recovery && (!spec.modelled() || spec.stack != Stack::model)) {
    keys.reject("measure.recovery",
                "needs a modelled machine, whose caches can be emptied; give [machine] a profile, "
                "and no stack");
  }
  return spec;
}

}  // namespace orderfs::lab
