#include "lab/workload/load.h"

#include <algorithm>
#include <fstream>

#include "base/text.h"
#include "lab/server/cluster.h"

namespace orderfs::lab {
namespace {

// The runner ends pgbench when the measurement is over, long before this.
constexpr std::chrono::seconds kPgbenchTime = std::chrono::hours(24 * 365);

std::string log_prefix(const ClientGroup& group) { return "transactions-" + group.name; }

// pgbench's own scripts take every row count from :scale, which shrunken tables keep.
std::string builtin_script(const Installation& installation, Clock& clock, const DataSpec& data,
                           const std::string& name) {
  Process pgbench(
      {.argv = {installation.program("pgbench"), "--show-script=" + name}, .clock = &clock});
  pgbench.wait(kQuickAnswer);
  std::string text(trim(pgbench.messages()));
  const auto replace = [&](std::string_view usual, std::string_view shrunken) {
    const std::size_t at = text.find(usual);
    if (at == std::string::npos) throw Error("this pgbench's {} script is not the usual one", name);
    text.replace(at, usual.size(), shrunken);
  };
  if (!data.shrunken()) return text;
  replace("100000 * :scale", ":accounts");
  // A shrunken branch has one teller. Taking the branch's own adds no lock waits.
  if (name != "select-only") replace("random(1, 10 * :scale)", ":bid");
  return text;
}

// Writes the group's scripts into `folder`.
std::vector<std::string> script_arguments(const Installation& installation, Clock& clock,
                                          const DataSpec& data, const ClientGroup& group,
                                          const std::filesystem::path& folder) {
  std::vector<std::string> words{"--no-vacuum", "--protocol=" + group.protocol};
  for (const std::string& variable : script_variables(data))
    words.push_back("--define=" + variable);
  int number = 0;
  for (const Script& script : group.scripts) {
    std::string text =
        script.text.empty() ? builtin_script(installation, clock, data, script.name) : script.text;
    if (group.think_time > Duration::zero()) {
      // The sleep comes first, so that the logged time is that of the commit.
      text.insert(0,
                  fmt::format("\\sleep {} us\n", group.think_time / std::chrono::microseconds(1)));
    }
    const auto file = folder / fmt::format("script-{}-{}.pgbench", group.name, ++number);
    write_file(file, text + "\n");
    words.push_back(fmt::format("--file={}@{}", file.string(), script.weight));
  }
  return words;
}

// Of a user's cluster, only the server knows the scale. pgbench asks for its built-in scripts
// alone.
DataSpec with_scale(DataSpec data, const Server& server) {
  if (data.variables.contains("scale") ||
      server.users_sql("SELECT to_regclass('pgbench_branches') IS NULL") == "t") {
    return data;
  }
  data.variables["scale"] =
      number_after<std::int64_t>("", server.users_sql("SELECT count(*) FROM pgbench_branches"));
  return data;
}

std::size_t sockets_of(pid_t process) {
  std::size_t sockets = 0;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", process), gone), end;
       !gone && entry != end; entry.increment(gone)) {
    std::error_code closed;
    sockets += std::filesystem::read_symlink(*entry, closed).native().starts_with("socket:");
  }
  return sockets;
}

// pgbench does not notice a write to its log that fails, but its summary has the true count.
void check_logs(const std::string& summary, const std::vector<std::filesystem::path>& logs) {
  std::int64_t lacking = 0;
  for (const std::string_view label :
       {"\nnumber of transactions actually processed: ", "\nnumber of failed transactions: ",
        "\nnumber of transactions skipped: "}) {
    lacking += number_after<std::int64_t>(label, summary);
  }
  for (const std::filesystem::path& log : logs) {
    std::ifstream file(log);
    lacking -= std::count(std::istreambuf_iterator<char>(file), {}, '\n');
  }
  if (lacking <= 0) return;
  throw Error("pgbench's log lacks {} transactions; was the disk of the results full?", lacking);
}

}  // namespace

Load::Load(const Server& server, const RunSpec& spec, std::uint64_t seed,
           const std::filesystem::path& folder)
    : spec_(spec), folder_(folder) {
  if (spec.groups.empty()) return;
  const DataSpec data = with_scale(spec.data, server);
  for (const ClientGroup& group : spec.groups) {
    std::vector<std::string> words =
        script_arguments(server.installation(), server.clock(), data, group, folder);
    words.insert(words.end(), {fmt::format("--client={}", group.clients),
                               fmt::format("--jobs={}", group.threads),
                               fmt::format("--random-seed={}", seed + (groups_.size() << 32)),
                               fmt::format("--time={}", kPgbenchTime.count()), "--log",
                               "--log-prefix=" + (folder / log_prefix(group)).string()});
    if (group.rate > 0) words.push_back(fmt::format("--rate={}", group.rate));
    if (group.latency_limit > Duration::zero()) {
      // pgbench counts the thinking as latency.
      words.push_back(fmt::format("--latency-limit={:.6f}",
                                  1e3 * to_seconds(group.latency_limit + group.think_time)));
    }
    Launch launch = server.client("pgbench", words);
    launch.log = folder / fmt::format("pgbench-{}.log", group.name);
    groups_.emplace_back(launch);
  }
  await_clients(server.clock());
}

// pgbench opens all its connections, one after another, before its first transaction.
void Load::await_clients(Clock& clock) {
  auto pgbench = groups_.begin();
  for (const ClientGroup& group : spec_.groups) {
    const auto connected = [&] {
      check();
      return std::cmp_greater_equal(sockets_of(pgbench->pid()), group.clients);
    };
    if (!clock.wait_until(connected, spec_.measure.step_limit)) {
      throw TimedOut("connecting the clients", spec_.measure.step_limit);
    }
    ++pgbench;
  }
}

void Load::check() {
  for (Process& pgbench : groups_) {
    if (!pgbench.running()) throw Error("pgbench ended early: {}", pgbench.complaint());
  }
}

void Load::finish(Duration limit) {
  check();
  // --time works by this signal, so pgbench ends in order and writes out its logs.
  for (Process& pgbench : groups_) pgbench.signal(SIGALRM);
  auto group = spec_.groups.begin();
  for (Process& pgbench : groups_) {
    if (pgbench.wait(limit) != 0) throw Error("pgbench failed: {}", pgbench.complaint());
    check_logs(pgbench.output(), logs(*group++, folder_));
  }
}

std::vector<std::filesystem::path> Load::logs(const ClientGroup& group,
                                              const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with(log_prefix(group) + ".")) {
      found.push_back(entry.path());
    }
  }
  return found;
}

void Load::try_own_scripts(const Server& server, const DataSpec& data,
                           const std::vector<ClientGroup>& groups,
                           const std::filesystem::path& scratch) {
  ClientGroup all{.name = "own", .protocol = "simple"};
  for (const ClientGroup& group : groups) {
    std::ranges::copy_if(group.scripts, std::back_inserter(all.scripts), &Script::own);
    if (group.has_own_script()) all.protocol = group.protocol;
  }
  if (all.scripts.empty()) return;
  std::vector<std::string> words =
      script_arguments(server.installation(), server.clock(), data, all, scratch);
  words.insert(words.end(), {"--time=2", "--random-seed=1"});
  Process pgbench(server.client("pgbench", words));
  server.clock().wait_until([&] { return !pgbench.running(); }, std::chrono::seconds(5));
}

void Load::check_scripts(const Installation& installation, const RunSpec& spec,
                         const std::filesystem::path& scratch) {
  for (const ClientGroup& group : spec.groups) {
    Process pgbench(
        client_launch(installation, scratch, "pgbench",
                      script_arguments(installation, wall_clock(), spec.data, group, scratch)));
    pgbench.wait(kQuickAnswer);
    // It connects only after it has parsed them all.
    if (pgbench.messages().find(".s.PGSQL.") == std::string::npos) {
      throw UsageError("pgbench refuses a script of '{}': {}", group.name, pgbench.complaint());
    }
  }
}

}  // namespace orderfs::lab
