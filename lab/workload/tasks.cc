#include "lab/workload/tasks.h"

#include <algorithm>

#include "lab/host/run_clock.h"

namespace orderfs::lab {

Tasks::Tasks(const Installation& installation, Server& server, RunMount& mount, const RunSpec& spec,
             std::uint64_t seed, std::filesystem::path folder)
    : installation_(installation),
      server_(server),
      mount_(mount),
      spec_(spec),
      seed_(seed),
      folder_(std::move(folder)) {
  for (const ActionSpec& action : spec.actions) actions_.emplace_back().spec = &action;
}

void Tasks::start_commands() {
  if (!commands_.empty()) return;
  for (const TaskSpec& command : spec_.commands) {
    commands_.emplace_back(command, installation_, server_, seed_,
                           folder_ / fmt::format("output-{}.log", command.name));
  }
}

bool Tasks::due(const ActionSpec& action) {
  if (!opened_) return false;
  std::vector<double> starts{*opened_};
  for (const ServerLog::Checkpoint& checkpoint : server_.log().checkpoints()) {
    if (checkpoint.begin_s >= *opened_) starts.push_back(checkpoint.begin_s);
  }
  return action.checkpoint < std::ssize(starts) &&
         unix_now() >= starts[action.checkpoint] + to_seconds(action.delay);
}

void Tasks::poll() {
  for (Task& command : commands_) command.ended();
  for (Action& action : actions_) {
    const TaskSpec& task = action.spec->task;
    if (!action.task && due(*action.spec)) {
      mount_.mark(task.name + " begins");
      action.task.emplace(task, installation_, server_, seed_,
                          folder_ / fmt::format("output-{}.log", task.name));
    } else if (action.task && !action.ended && action.task->ended()) {
      mount_.mark(task.name + " ends");
      action.ended = true;
    }
  }
}

bool Tasks::commands_ended() {
  return !commands_.empty() &&
         std::ranges::all_of(commands_, [](Task& command) { return command.ended(); });
}

std::map<std::string, double> Tasks::finish(Duration limit) {
  const auto await = [&](const std::string& name, const std::function<bool()>& ended) {
    const auto done = [&] {
      mount_.check();
      poll();
      return ended();
    };
    if (!wait_until(done, limit)) throw TimedOut(name, limit);
  };
  for (const Action& action : actions_) {
    if (action.task) continue;
    throw Error("the measurement ended before the action {} was due", action.spec->task.name);
  }
  for (Action& action : actions_) await(action.spec->task.name, [&] { return action.ended; });
  for (Task& command : commands_) {
    if (!command.spec().figures.empty())
      await(command.spec().name, [&] { return command.ended(); });
  }
  std::map<std::string, double> figures;
  for (const Task& command : commands_) command.add_figures(figures);
  for (const Action& action : actions_) {
    if (action.task) action.task->add_figures(figures);
  }
  commands_.clear();
  return figures;
}

}  // namespace orderfs::lab
