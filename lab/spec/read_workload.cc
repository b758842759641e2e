// The load: groups of pgbench's clients, and commands.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "lab/inputs/script_inputs.h"
#include "lab/spec/readers.h"

namespace orderfs::lab {
namespace {

constexpr std::size_t kMostScripts = 128;  // pgbench takes no more
constexpr std::size_t kMostGroups = 100;

// The mix of the TPC-C specification, in percent.
constexpr std::pair<const char*, int> kOrderEntryMix[] = {
    {"new-order", 45}, {"payment", 43}, {"order-status", 4}, {"delivery", 4}, {"stock-level", 4}};

// NAME or NAME@WEIGHT, as pgbench takes them.
Script weighted_script(const std::string& item) {
  const std::size_t at = item.rfind('@');
  const auto weight =
      at == std::string::npos ? std::nullopt : number_in<double>(item.substr(at + 1));
  if (!weight) return {.name = item};
  if (*weight < 1 || *weight > 1'000'000 || *weight != std::floor(*weight)) {
    throw UsageError("the weight in '{}' must be from 1 to 1000000", item);
  }
  return {.name = item.substr(0, at), .weight = static_cast<int>(*weight)};
}

void add_scripts(Script script, NamedFiles& files, const DataSpec& data, std::vector<Script>& out) {
  const std::vector<std::string> shipped{"tpcb-like", "simple-update", "select-only",
                                         "order-entry"};
  if (std::count(shipped.begin(), shipped.end(), script.name) == 0) {
    std::error_code ignored;
    if (!std::filesystem::exists(files.path(script.name), ignored)) {
      throw UsageError("'{}' is neither a built-in script nor a file{}", script.name,
                       suggestion(script.name, shipped));
    }
    script.text = files.read(script.name);
    if (trim(script.text).empty()) throw UsageError("{} is empty", script.name);
    out.push_back(std::move(script));
    return;
  }
  const DataKind needs = script.name == "order-entry" ? DataKind::order_entry : DataKind::pgbench;
  if (data.kind != needs && (data.from.empty() || needs != DataKind::pgbench))
    throw UsageError("{} needs data.kind = \"{}\"", script.name, word_for(needs));
  if (needs == DataKind::pgbench) {
    out.push_back({script.name, "", script.weight, false});
    return;
  }
  for (const auto& [name, weight] : kOrderEntryMix) {
    out.push_back(
        {name, shipped_sql(fmt::format("{}.pgbench", name)), weight * script.weight, false});
  }
}

const char* usual_script(const DataSpec& data) {
  return data.kind == DataKind::order_entry ? "order-entry" : "tpcb-like";
}

std::vector<Script> read_scripts(Keys& keys, const std::string& prefix, NamedFiles& files,
                                 const DataSpec& data) {
  std::vector<Script> scripts;
  const std::string sql = keys.text(prefix + "sql");
  if (!sql.empty()) scripts.push_back({"sql", sql});
  std::vector<std::string> items;
  if (const DefinedKey* named = keys.find(prefix + "script")) {
    items = split_list(named->text());
  } else if (sql.empty()) {
    items = {usual_script(data)};
  }
  if (items.empty() && sql.empty()) keys.reject(prefix + "script", "names no script");
  if (items.size() > kMostScripts) {
    keys.reject(prefix + "script", fmt::format("may name {} scripts at most", kMostScripts));
  }
  for (const std::string& item : items) {
    try {
      add_scripts(weighted_script(item), files, data, scripts);
    } catch (const UsageError& error) {
      keys.reject(prefix + "script", fmt::format("is wrong: {}", error.what()));
    }
  }
  for (const Script& script : scripts) {
    mention_quoted_paths(script.text, files);
    for (const std::string_view line : split(script.text, '\n')) {
      if (trim(line).starts_with("\\shell") || trim(line).starts_with("\\setshell")) {
        mention_word(std::string(line), files);
      }
    }
  }
  return scripts;
}

// A table is either a command, or a group of pgbench's clients.
void read_table(Keys& keys, const std::string& name, NamedFiles& files, RunSpec& spec) {
  const std::string prefix = name.empty() ? "workload." : "workload." + name + ".";
  std::optional<TaskSpec> command =
      read_command(keys, prefix + "command", name.empty() ? "command" : name, files);
  ClientGroup group = keys.read(KeyScope::group, prefix, spec.shrink).group;
  if (!command) {
    group.name = name.empty() ? "clients" : name;
    group.scripts = read_scripts(keys, prefix, files, spec.data);
    group.threads = std::min(group.clients, group.threads);
    if (!keys.find(prefix + "clients"))
      spec.implied[prefix + "clients"] = std::to_string(group.clients);
    if (!keys.find(prefix + "script") && !keys.find(prefix + "sql"))
      spec.implied[prefix + "script"] = usual_script(spec.data);
    spec.groups.push_back(std::move(group));
    return;
  }
  for (const char* key :
       {"script", "sql", "threads", "protocol", "rate", "think_time", "latency_limit"}) {
    keys.reject_any({prefix + key},
                    fmt::format("is for pgbench, which {}command replaces", prefix));
  }
  command->clients = group.clients;
  for (const DefinedKey& variable : keys.section(prefix + "env."))
    command->environment.push_back(variable.key + "=" + variable.text());
  read_figures(keys, prefix, *command, spec);
  spec.commands.push_back(std::move(*command));
}

}  // namespace

void read_workload(Keys& keys, NamedFiles& files, RunSpec& spec) {
  std::vector<std::string> names = keys.tables("workload.");
  if (keys.find("workload.command") != nullptr) {
    std::erase(names, "figures");
    std::erase(names, "env");
    if (!names.empty()) {
      keys.reject("workload.command",
                  fmt::format("needs a [workload.NAME] table of its own, beside [workload.{}]",
                              names.front()));
    }
  }
  if (names.empty()) read_table(keys, "", files, spec);
  if (names.size() > kMostGroups) {
    throw UsageError("a workload may have {} groups of clients at most", kMostGroups);
  }
  for (const std::string& name : names) {
    check_plain_name("client group", name);
    read_table(keys, name, files, spec);
  }
}

}  // namespace orderfs::lab
