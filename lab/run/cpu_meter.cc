#include "lab/run/cpu_meter.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "lab/host/run_clock.h"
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

std::map<std::string, double> CpuMeter::read_figures() {
  const VirtualClock* clock = VirtualClock::current();
  if (clock == nullptr) return {};
  std::map<std::string, double> figures{
      {"cpu_s", 0},
      {kParallelWorkers, 0},
      {"cpu_charged_s", to_seconds(clock->host.account().cpu_busy)}};
  for (std::size_t role = 0; role < postgres::kRoleCount; ++role) {
    figures[cpu_column(postgres::Role(role))] = 0;
  }
  for (const auto& [title, used] : clock->host.cpu_used()) {
    figures[cpu_column(title)] += to_seconds(used);
    figures["cpu_s"] += to_seconds(used);
  }
  return figures;
}

std::map<std::string, double> CpuMeter::figures() const {
  std::map<std::string, double> figures = read_figures();
  // A process that gets its title in between takes what it had used to its new role.
  for (auto& [name, seconds] : figures) seconds = std::max(0.0, seconds - first_figures_.at(name));
  return figures;
}

CpuMeter::Ticks CpuMeter::read() const {
  if (const VirtualClock* clock = VirtualClock::current()) {
    const std::chrono::microseconds tick(1);
    return {.busy = static_cast<std::uint64_t>(clock->host.account().cpu_busy / tick),
            .all = static_cast<std::uint64_t>(steady_now() / tick * modelled_cores_)};
  }
  cpu_set_t allowed;
  const bool restricted = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  Ticks ticks;
  std::ifstream file("/proc/stat");
  std::string name;
  while (file >> name && name.starts_with("cpu")) {
    // user nice system idle iowait irq softirq steal; time stolen by a hypervisor counts as busy.
    std::uint64_t columns[8] = {};
    std::uint64_t all = 0;
    for (std::uint64_t& column : columns) {
      file >> column;
      all += column;
    }
    file.ignore(1000, '\n');
    if (name == "cpu" || (restricted && !CPU_ISSET(std::stoi(name.substr(3)), &allowed))) continue;
    ticks.all += all;
    ticks.busy += all - columns[3] - columns[4];
  }
  return ticks;
}

void CpuMeter::poll() {
  // The kernel counts in ticks of 10 ms, and the runner polls about as often.
  constexpr int kPollsPerSample = 25;
  if (++polls_ % kPollsPerSample != 0) return;
  const Ticks now = read();
  ++samples_;
  if (now.all > last_.all && 10 * (now.busy - last_.busy) >= 9 * (now.all - last_.all))
    ++saturated_;
  last_ = now;
}

double CpuMeter::busy_share() const {
  const Ticks now = read();
  if (now.all <= first_.all) return 0;
  return static_cast<double>(now.busy - first_.busy) / static_cast<double>(now.all - first_.all);
}

double CpuMeter::saturated_share() const {
  return samples_ == 0 ? 0 : static_cast<double>(saturated_) / samples_;
}

}  // namespace orderfs::lab
