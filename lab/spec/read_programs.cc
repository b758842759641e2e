// pg_bin = "none": an experiment of commands alone.
#include "base/error.h"
#include "base/text.h"
#include "lab/inputs/script_inputs.h"
#include "lab/spec/readers.h"

namespace orderfs::lab {
namespace {

constexpr const char* kNeedsServer = "is about PostgreSQL, and pg_bin is none";

// A command starts on the mount, where a script that stands beside the experiment is not.
void anchor_scripts(TaskSpec& task, const DataSpec& data, const NamedFiles& files) {
  for (auto word = task.words.begin() + 1; word != task.words.end(); ++word) {
    std::error_code ignored;
    const std::filesystem::path beside = files.path(*word);
    if (std::filesystem::is_regular_file(beside, ignored) &&
        (is_program(beside) || beside.extension() == ".sql") &&
        (data.from.empty() || !std::filesystem::exists(data.from / *word, ignored))) {
      *word = std::filesystem::absolute(beside);
    }
  }
}

}  // namespace

void read_directory(Keys& keys, NamedFiles& files, RunSpec& spec) {
  for (const DefinedKey& key : keys.section("server."))
    keys.reject("server." + key.key, kNeedsServer);
  keys.reject_any(
      {"shrink.size", "shrink.time", "data.scale", "data.fillfactor", "data.database", "data.setup",
       "data.setup_file", "data.check", "data.checksums", "data.wal_segment_size",
       "data.reserve_wal", "measure.prewarm", "measure.prewarm_cache", "measure.lead",
       "measure.checkpoints", "measure.expected_cycle"},
      kNeedsServer);
  if (spec.cpu.statement) keys.reject("cpu.statement", kNeedsServer);
  if (spec.measure.recovery) keys.reject("measure.recovery", kNeedsServer);
  DataSpec& data = spec.data;
  if (std::exchange(data.kind, DataKind::none) != DataKind::none)
    keys.reject_any({"data.kind"}, kNeedsServer);
  if (const std::string from = keys.text("data.from"); !from.empty()) {
    data.from = files.locate(from);
    try {
      for (const auto& entry : std::filesystem::recursive_directory_iterator(data.from)) {
        if (entry.is_regular_file()) data.approximate_size += entry.file_size();
      }
    } catch (const std::filesystem::filesystem_error& error) {
      keys.reject("data.from", fmt::format("cannot be used: {}: {}", error.path1().string(),
                                           error.code().message()));
    }
  }
  data.setup_command = read_command(keys, "data.setup_command", "data.setup_command", files);
  if (data.setup_command) anchor_scripts(*data.setup_command, data, files);
  if (keys.tables("workload.").empty() && keys.find("workload.command") == nullptr)
    keys.reject("pg_bin", "is none, so the load has to be a workload.command");
}

void complete_programs(Keys& keys, const NamedFiles& files, RunSpec& spec) {
  if (!spec.groups.empty())
    keys.reject("pg_bin", "is none, so each table of the workload needs a command");
  for (TaskSpec& command : spec.commands) anchor_scripts(command, spec.data, files);
  for (ActionSpec& action : spec.actions) {
    const std::string prefix = "actions." + action.task.name;
    if (action.task.words.empty()) keys.reject(prefix + ".sql", kNeedsServer);
    keys.reject_any({prefix + ".checkpoint"}, kNeedsServer);
    anchor_scripts(action.task, spec.data, files);
  }
}

}  // namespace orderfs::lab
