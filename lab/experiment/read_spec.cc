#include "lab/experiment/read_spec.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "lab/experiment/read_clock.h"
#include "lab/experiment/read_include.h"
#include "lab/experiment/read_memory.h"
#include "lab/experiment/read_source.h"
#include "lab/experiment/read_stack.h"
#include "lab/experiment/read_tasks.h"
#include "lab/experiment/read_workload.h"
#include "lab/experiment/script_inputs.h"
#include "lab/experiment/server_settings.h"

namespace orderfs::lab {
namespace {

void read_machine(Keys& keys, NamedFiles& files, RunSpec& spec) {
  std::vector<scheduler::Assignment> changes;
  bool durability_given = false;
  for (const DefinedKey& key : keys.section("machine.")) {
    scheduler::Assignment change{key.key, key.text()};
    if (change.key.ends_with(".kind")) {
      change.key.resize(change.key.rfind('.'));
    }
    if (change.key.ends_with("profile") &&
        (change.value.ends_with(".toml") || change.value.find('/') != std::string::npos)) {
      change.value = files.read_profile(change.value);
    }
    durability_given |= change.key == "durability";
    // A profile sets everything, so it goes first wherever it was written.
    if (change.key == "profile") spec.profile = change.value;
    changes.insert(change.key == "profile" ? changes.begin() : changes.end(), change);
  }
  try {
    spec.machine = scheduler::with({}, scheduler::expand_profiles(changes));
  } catch (const UsageError& error) {
    throw UsageError("in [machine]: {}", error.what());
  }
  for (std::string& line : scheduler::idle_settings(spec.machine)) {
    spec.idle_settings.push_back(std::move(line));
  }
  read_memory(keys, spec);
  // The cluster is a throwaway, and a modelled device's timing must not depend on the host's disk.
  if (spec.modelled() && !durability_given)
    spec.machine.durability = scheduler::Durability::backing_cache;
  if (spec.shrink.none()) return;
  if (!spec.modelled()) {
    throw UsageError(
        "only a modelled device can be shrunk; give [machine] a profile, or a device and a policy");
  }
  spec.machine = scheduler::shrink(spec.machine, spec.shrink.size, spec.shrink.time,
                                   spec.data.approximate_size);
}

// Large tables, such as the accounts, shrink. Small ones whose rows clients wait for, such as the
// branches, keep their size, since fewer rows would mean more lock waits.
void size_tables(Keys& keys, double factor, DataSpec& data) {
  const auto shrunk = [&](double rows, std::int64_t least) {
    const std::int64_t count = std::llround(rows / factor);
    if (count < least) keys.reject("shrink.size", "leaves too few rows; use a smaller factor");
    return count;
  };
  data.variables["scale"] = data.scale;
  if (data.kind == DataKind::pgbench) {
    constexpr double kHeapBytesPerAccount = 8192.0 / 61;
    constexpr double kIndexBytesPerAccount = 22.5;
    const double accounts = 100'000.0 * data.scale;
    data.variables["fillfactor"] = keys.integer("data.fillfactor", 100, 10, 100);
    data.variables["accounts"] = shrunk(accounts, 1000);
    data.variables["tellers"] = data.shrunken ? data.scale : 10 * data.scale;
    // Expiry, fsync and the sync pause act per file, so there are as many as the table and its
    // index have segments at full size. A partition brings two.
    const double segments = std::ceil(accounts * kHeapBytesPerAccount / kGiB) +
                            std::ceil(accounts * kIndexBytesPerAccount / kGiB);
    data.variables["partitions"] = data.shrunken ? std::llround(segments / 2) : 1;
    data.approximate_size =
        std::llround(accounts / factor * (kHeapBytesPerAccount + kIndexBytesPerAccount));
  } else if (data.kind == DataKind::order_entry) {
    constexpr double kBytesPerWarehouse = 90.0 * kMiB;
    data.variables["items"] = shrunk(100'000, 100);
    data.variables["customers"] = shrunk(3000, 10);
    data.approximate_size = std::llround(data.scale * kBytesPerWarehouse / factor);
  }
}

// Each segment costs a sync, a rename and a seek, which a slowed device makes dear. So segments
// stay as large as they can while the distance between checkpoints, in whole segments, is right to
// 2%.
Bytes shrunken_wal_segment(const ServerSettings& server) {
  constexpr Bytes kFewestSegments = 100;
  const Bytes most = std::min(max_wal_size(server) / kFewestSegments, min_wal_size(server) / 2);
  return std::clamp(std::bit_floor(most), kMiB, 16 * kMiB);
}

DataSpec read_data(Keys& keys, NamedFiles& files, const RunSpec& spec) {
  DataSpec data{.kind = DataKind(keys.choice("data.kind", kDataKindWords)),
                .scale = keys.integer("data.scale", 1, 1, 1'000'000),
                .shrunken = spec.shrink.size != 1,
                .shrink = spec.shrink.size};
  if (!read_source(keys, files, data)) size_tables(keys, spec.shrink.size, data);
  data.wal_segment =
      keys.size("data.wal_segment_size",
                data.shrunken ? shrunken_wal_segment(spec.server) : data.wal_segment);
  if (!std::has_single_bit(data.wal_segment) || data.wal_segment < kMiB ||
      data.wal_segment > kGiB) {
    keys.reject("data.wal_segment_size", "must be a power of two from 1MB to 1GB");
  }
  if (max_wal_size(spec.server) < 2 * data.wal_segment) {
    keys.reject("server.max_wal_size", "must hold two WAL segments; see data.wal_segment_size");
  }
  if (spec.server.contains("min_wal_size") && min_wal_size(spec.server) < 2 * data.wal_segment) {
    keys.reject("server.min_wal_size", "must hold two WAL segments; see data.wal_segment_size");
  }
  data.wal_reserve = keys.flag("data.reserve_wal", true) ? max_wal_size(spec.server) : 0;
  data.checksums = keys.flag("data.checksums", false);
  data.setup = read_sql(keys, "data.setup_file", "data.setup", files);
  data.setup_command = read_command(keys, "data.setup_command", "data.setup_command", files);
  data.isolate = keys.flag("data.isolate", true);
  if (!data.from.empty() || !data.setup.empty() || data.setup_command) {
    data.libraries = library_settings(spec.server);
  }
  return data;
}

Duration read_step_limit(Keys& keys, const RunSpec& spec) {
  using namespace std::chrono_literals;
  const Duration given = keys.duration("measure.step_limit", 0s);
  if (given > 0s) return given;
  // Loading, filling the pool and recovery take longer with more data, and on a slowed device.
  const double for_data = static_cast<double>(spec.data.approximate_size) / kMiB *
                              std::max(1.0, spec.shrink.slowdown()) +
                          static_cast<double>(spec.data.wal_reserve) / (50 * kMiB);
  const Duration load_limit = keys.duration("measure.limit", 0s);
  return (load_limit > 0s ? std::max<Duration>(load_limit, 30s) : 1h) +
         from_seconds(std::min(std::round(for_data), to_seconds(365 * 24h)));
}

Measure read_measure(Keys& keys, const RunSpec& spec) {
  const auto period = [&](const char* key, Duration otherwise) {
    return spec.shrink.period(keys.duration(key, otherwise));
  };
  Measure measure{.prewarm = Prewarm(keys.choice("measure.prewarm", kPrewarmWords)),
                  .prewarm_cache = keys.flag("measure.prewarm_cache", true),
                  .warmup = period("measure.warmup", Duration::zero()),
                  .lead = period("measure.lead", Duration::zero()),
                  .duration = period("measure.duration", Duration::zero()),
                  .bin = period("measure.bin", std::chrono::seconds(1)),
                  .cycle = period("measure.expected_cycle", Duration::zero())};
  const bool timed = measure.duration > Duration::zero();
  measure.checkpoints =
      keys.integer("measure.checkpoints", timed || !spec.commands.empty() ? 0 : 2, 0, 10'000);
  if (timed == (measure.checkpoints > 0) && (timed || spec.commands.empty())) {
    keys.reject("measure.checkpoints", "or measure.duration must be above 0, but not both");
  }
  if (measure.bin < std::chrono::milliseconds(1)) {
    keys.reject("measure.bin", "must be at least 1ms after shrinking");
  }
  // The server refuses more than a day, and says so once the plan is made.
  const Duration timeout =
      std::min<Duration>(checkpoint_timeout(spec.server), std::chrono::hours(24));
  if (measure.cycle == Duration::zero() || measure.cycle > timeout) measure.cycle = timeout;
  // An overloaded device stretches a cycle far past the timeout.
  measure.limit = period("measure.limit", Duration::zero());
  if (measure.limit == Duration::zero() && measure.until_commands_end()) {
    measure.limit = std::chrono::hours(24);
  } else if (measure.limit == Duration::zero()) {
    measure.limit = measure.warmup + measure.duration + 5 * (measure.checkpoints + 1) * timeout +
                    std::chrono::minutes(2);
  }
  measure.step_limit = read_step_limit(keys, spec);
  if (const DefinedKey* key = keys.find("measure.metrics"))
    measure.metrics = split_list(key->text());
  return measure;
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
  const auto most = spec.server.find("max_connections");
  const long allowed =
      most == spec.server.end() ? 0 : std::strtol(most->second.c_str(), nullptr, 0);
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
  if (word.empty() || word == "stock" || word == "patched") return word;
  std::error_code ignored;
  const bool is_path = word.find('/') != std::string::npos ||
                       std::filesystem::exists(directory / pg_bin / "postgres", ignored);
  return is_path ? (directory / pg_bin).string() : pg_bin;
}

RunSpec read_spec(Keys& keys, NamedFiles& files) {
  RunSpec spec{
      .pg_bin = server_choice(keys.text("pg_bin"), files.locate("")),
      .shrink = {keys.number("shrink.size", 1, 1, 1e6), keys.number("shrink.time", 1, 1, 1e6)}};
  read_clock(keys, spec);
  read_stack(keys, spec);
  for (const DefinedKey& key : keys.section("server.")) spec.stated.insert(key.key);
  ServerSettings hidden = read_include(keys, files, spec);
  read_server_settings(keys, spec);
  if (checkpoint_timeout(spec.server) < std::chrono::seconds(1)) {
    keys.reject("server.checkpoint_timeout", "must be at least 1s");
  }
  spec.data = read_data(keys, files, spec);
  spec.data.hidden = std::move(hidden);
  read_workload(keys, files, spec);
  spec.measure = read_measure(keys, spec);
  read_actions(keys, files, spec);
  spec.check = keys.text("data.check", default_check(spec));
  mention_quoted_paths(spec.check, files);
  keys.section("machine.");  // read_machine() judges these, after any plainer typo is reported
  keys.reject_unknown();
  read_machine(keys, files, spec);
  check_clock(keys, spec);
  check_stack(keys, spec);
  if (keys.has_empty_tables()) {
    // Asking for a key makes it known, and its tables with it.
    for (const auto& setting : scheduler::list(spec.machine)) keys.find("machine." + setting.key);
    keys.reject_unknown_tables();
  }
  make_room_for_clients(keys, spec);
  return spec;
}

}  // namespace orderfs::lab
