#include "lab/runner/host_share.h"

#include <algorithm>
#include <fstream>

#include "base/processes.h"
#include "lab/host/clock.h"
#include "lab/spec/server_settings.h"

namespace orderfs::lab {

Bytes memory_needed(const RunSpec& spec) {
  constexpr Bytes kPerProcess = 8 * kMiB;
  constexpr int kOtherProcesses = 16;
  // The daemon holds what is dirty or in a controller's cache, and that is never more than exists.
  Bytes held = spec.machine.cache.dirty_limit + spec.machine.controller.cache;
  for (const scheduler::Route& route : spec.machine.routes) held += route.storage.controller.cache;
  held = std::min(held, spec.data.approximate_size + max_wal_size(spec.server));
  return shared_buffers(spec.server) + held + (spec.clients() + kOtherProcesses) * kPerProcess;
}

HostShare::Host HostShare::Host::measure(const std::filesystem::path& work_directory) {
  Host host{.cores = static_cast<int>(usable_cores().size()),
            .memory = memory_limit(),
            .disk = std::filesystem::space(work_directory).available};
  std::ifstream figures("/proc/meminfo");
  for (std::string name; figures >> name;) {
    Bytes kilobytes = 0;
    if (name == "MemAvailable:" && figures >> kilobytes) {
      host.memory = std::min(host.memory, kilobytes * kKiB);
    }
  }
  return host;
}

HostShare::HostShare(Host host, std::optional<int> parallel) : host_(host), parallel_(parallel) {}

HostShare::Claim HostShare::claim_for(const RunSpec& spec) const {
  return {.memory = memory_needed(spec),
          .disk = spec.data.cluster_size(),
          .alone = spec.clock == ClockKind::wall && !parallel_};
}

bool HostShare::fits(const RunSpec& spec) const {
  if (taken_.empty()) return true;
  Claim all = claim_for(spec);
  for (const auto& [run, claim] : taken_) {
    all.memory += claim.memory;
    all.disk += claim.disk;
    all.alone |= claim.alone;
  }
  // The cluster that they are copied from takes room too.
  return !all.alone && std::ssize(taken_) < parallel_.value_or(host_.cores) &&
         all.memory <= host_.memory && all.disk + spec.data.cluster_size() <= host_.disk;
}

}  // namespace orderfs::lab
