// Decides which runs may go side by side: by their clock, the host's cores and its memory.
#pragma once

#include <map>
#include <optional>

#include "lab/spec/spec.h"

namespace orderfs::lab {

// The most that a run keeps in the host's memory, apart from the host's page cache.
Bytes memory_needed(const RunSpec& spec);

class HostShare {
 public:
  struct Host {
    int cores = 1;
    Bytes memory = 0;
    Bytes disk = 0;  // for the runs' copies of their clusters

    // What is free now. Throws Error.
    static Host measure(const std::filesystem::path& work_directory);
  };

  // `parallel` is the user's limit. Without one, runs on the virtual clock get a core each, and a
  // run on the wall clock has the host to itself, since others would change its result.
  HostShare(Host host, std::optional<int> parallel);

  std::optional<int> parallel() const { return parallel_; }
  // A run always fits an idle host.
  bool fits(const RunSpec& spec) const;
  void take(int run, const RunSpec& spec) { taken_.emplace(run, claim_for(spec)); }
  void give_back(int run) { taken_.erase(run); }

 private:
  struct Claim {
    Bytes memory;
    Bytes disk;
    bool alone;
  };

  Claim claim_for(const RunSpec& spec) const;

  Host host_;
  std::optional<int> parallel_;
  std::map<int, Claim> taken_;
};

}  // namespace orderfs::lab
