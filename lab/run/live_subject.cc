#include "lab/run/live_subject.h"

#include <algorithm>

#include "postgres/roles.h"

namespace orderfs::lab {
namespace {

constexpr const char* kParallelWorkers = "cpu_parallel_worker_s";

std::string cpu_column(postgres::Role role) {
  std::string name(postgres::role_name(role));
  std::ranges::replace(name, ' ', '_');
  return "cpu_" + name + "_s";
}

// To a trace, a parallel worker is one more backend.
std::string cpu_column(const std::string& title) {
  const bool parallel = title.find(": parallel worker for PID ") != std::string::npos;
  return parallel ? kParallelWorkers : cpu_column(postgres::role_of(title));
}

}  // namespace

void LiveSubject::check() {
  mount_.check();
  if (server_ == nullptr) return;
  server_->check();
  load_->check();
}

std::map<std::string, double> LiveSubject::cpu_times() const {
  if (modelled_ == nullptr) return {};
  std::map<std::string, double> times{
      {"cpu_s", 0},
      {kParallelWorkers, 0},
      {"cpu_charged_s", to_seconds(modelled_->host.account().cpu_busy)}};
  for (std::size_t role = 0; role < postgres::kRoleCount; ++role) {
    times[cpu_column(postgres::Role(role))] = 0;
  }
  for (const auto& [title, used] : modelled_->host.cpu_used()) {
    times[cpu_column(title)] += to_seconds(used);
    times["cpu_s"] += to_seconds(used);
  }
  if (server_ != nullptr) return times;
  return {{"cpu_s", times["cpu_s"]}, {"cpu_charged_s", times["cpu_charged_s"]}};
}

std::unique_ptr<Task> LiveSubject::start(const TaskSpec& task) {
  const std::filesystem::path log = run_.folder / fmt::format("output-{}.log", task.name);
  return server_ == nullptr ? start_task(task, place_, run_.seed, log)
                            : start_task(task, *server_, run_.seed, log);
}

}  // namespace orderfs::lab
