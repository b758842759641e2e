// The keys that name a user's own programs and SQL, and the [actions.NAME] tables.
#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/toml_file.h"
#include "lab/inputs/script_inputs.h"
#include "lab/spec/figure_pattern.h"
#include "lab/spec/readers.h"
#include "stats/results/metrics.h"

namespace orderfs::lab {
namespace {

constexpr std::size_t kMostActions = 100;

std::vector<std::string> command_words(Keys& keys, const DefinedKey& key, const NamedFiles& files) {
  if (key.values.size() > 1) return key.values;
  const std::string& only = key.values.front();
  // --set and a sweep can give only one value, so there the list is written inside it.
  if (only.starts_with('[')) {
    const TomlFile list = parse_toml("words = " + only, key.origin);
    if (list.keys.size() != 1) keys.reject(key.key, "is not one list");
    return list.keys.front().values;
  }
  std::error_code ignored;
  if (only.find_first_of(" \t\n|;<>") != std::string::npos &&
      !std::filesystem::exists(files.directory / only, ignored)) {
    keys.reject(key.key,
                R"(is a list of words, and no shell reads it; write it like ["sleep", "10"])");
  }
  return key.values;
}

void add_named_figure(Keys& keys, const std::string& key, const std::string& name, RunSpec& spec) {
  // The columns of runs.csv that are words, and so no metrics.
  constexpr std::string_view kLabels[] = {"arm",   "repeat", "run",  "status",
                                          "flags", "seed",   "clock"};
  if (std::ranges::count(spec.named_figures, name) != 0 || std::ranges::count(kLabels, name) != 0 ||
      stats::metric_named(name).known) {
    keys.reject(key, fmt::format("makes a second figure called {}; choose another name", name));
  }
  spec.named_figures.push_back(name);
}

std::optional<TaskSpec> read_action_task(Keys& keys, const std::string& name, NamedFiles& files) {
  const std::string prefix = "actions." + name + ".";
  std::optional<TaskSpec> program = read_command(keys, prefix + "command", name, files);
  const std::string sql = read_sql(keys, prefix + "sql", files);
  if (program && !sql.empty()) keys.reject(prefix + "command", "and SQL cannot be one action");
  if (!sql.empty()) return TaskSpec{.name = name, .sql = sql};
  // An arm leaves an action out with sql = "".
  if (!program && !keys.find(prefix + "sql") && !keys.find(prefix + "sql_file") &&
      !keys.find(prefix + "command")) {
    throw UsageError("[actions.{}] needs sql, sql_file or command", name);
  }
  return program;
}

}  // namespace

std::optional<TaskSpec> read_command(Keys& keys, const std::string& key, const std::string& name,
                                     NamedFiles& files) {
  const DefinedKey* given = keys.find(key);
  if (given == nullptr || given->text().empty()) return std::nullopt;
  TaskSpec task{.name = name, .key = key, .words = command_words(keys, *given, files)};
  if (task.words.empty() || task.words.front().empty()) keys.reject(key, "names no program");
  if (!files.directory.empty()) task.directory = std::filesystem::absolute(files.directory);
  for (const std::string& word : task.words) {
    if (word.find('\0') != std::string::npos) keys.reject(key, "has a word with a NUL in it");
    mention_word(word, files);
  }
  return task;
}

void read_figures(Keys& keys, const std::string& prefix, TaskSpec& task, RunSpec& spec) {
  for (const DefinedKey& figure : keys.section(prefix + "figures.")) {
    const std::string key = prefix + "figures." + figure.key;
    if (!is_plain_name(figure.key)) keys.reject(key, "needs a name of letters, digits, - and _");
    const std::string pattern = keys.text(key);
    try {
      find_figure(pattern, "");
    } catch (const UsageError& error) {
      keys.reject(key, error.what());
    }
    task.figures[figure.key] = pattern;
    if (figure.key != kTpsFigure || !prefix.starts_with("workload.")) {
      add_named_figure(keys, key, figure.key, spec);
    } else if (std::ranges::count(spec.named_figures, kTpsFigure) == 0) {
      spec.named_figures.emplace_back(kTpsFigure);
    }
  }
  add_named_figure(keys, prefix + (task.sql.empty() ? "command" : "sql"), task.duration_figure(),
                   spec);
}

std::string read_sql(Keys& keys, const std::string& key, NamedFiles& files) {
  std::string script;
  if (const std::filesystem::path file = keys.text(key + "_file"); !file.empty()) {
    script = script_in(file.parent_path(), files.read(file), files) + "\n;\n";
  }
  return script + script_in("", keys.text(key), files);
}

void read_actions(Keys& keys, NamedFiles& files, RunSpec& spec) {
  const std::vector<std::string> names = keys.tables("actions.");
  if (names.size() > kMostActions) throw UsageError("there may be {} actions", kMostActions);
  const Measure& measure = spec.measure;
  for (const std::string& name : names) {
    check_plain_name("action", name);
    const std::string prefix = "actions." + name + ".";
    ActionSpec action = keys.read(KeyScope::action, prefix, spec.shrink).action;
    const std::optional<TaskSpec> task = read_action_task(keys, name, files);
    if (!task) {
      keys.section(prefix + "figures.");
      continue;
    }
    if (measure.checkpoints > 0 && action.checkpoint > measure.checkpoints) {
      keys.reject(prefix + "checkpoint", "comes after the last of measure.checkpoints");
    }
    if (measure.duration > Duration::zero() && action.delay >= measure.duration) {
      keys.reject(prefix + "at", "comes after the end of measure.duration");
    }
    action.task = *task;
    read_figures(keys, prefix, action.task, spec);
    spec.actions.push_back(std::move(action));
  }
}

std::string describe_task(const TaskSpec& task) {
  constexpr std::size_t kShownSql = 200;
  std::string text;
  for (std::string word : task.words) {
    std::ranges::replace(word, '\n', ' ');
    text += (text.empty() ? "" : " ") + shell_word(word);
  }
  if (task.words.empty()) {
    const std::string_view sql = trim(as_written(task.sql));
    text = fmt::format("{}{}", sql.substr(0, kShownSql), sql.size() > kShownSql ? "..." : "");
    std::ranges::replace(text, '\n', ' ');
  }
  return valid_utf8(text);
}

std::string describe_action(const ActionSpec& action) {
  return fmt::format(
      "{} after {} begins: {}", human_duration(action.delay),
      action.checkpoint == 0 ? "the measurement" : fmt::format("checkpoint {}", action.checkpoint),
      describe_task(action.task));
}

}  // namespace orderfs::lab
