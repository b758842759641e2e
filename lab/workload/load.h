// The load of one run: a pgbench for each group of clients.
#pragma once

#include <list>

#include "lab/server/server.h"
#include "lab/spec/spec.h"

namespace orderfs::lab {

// Methods throw Error and Interrupted.
class Load {
 public:
  // Returns when the clients have connected. Their scripts, output and transaction logs go into
  // `folder`.
  Load(const Server& server, const RunSpec& spec, std::uint64_t seed,
       const std::filesystem::path& folder);

  // Throws if a pgbench has ended.
  void check();
  // Lets every client end its transaction. Throws if one of them was aborted on the way, or if
  // a log has lost a line.
  void finish(Duration limit);

  // The per-transaction logs that a group left in `folder`.
  static std::vector<std::filesystem::path> logs(const ClientGroup& group,
                                                 const std::filesystem::path& folder);

  // Runs the user's own scripts for a moment, with one client, whatever becomes of them.
  static void try_own_scripts(const Server& server, const DataSpec& data,
                              const std::vector<ClientGroup>& groups,
                              const std::filesystem::path& scratch);

  // Has pgbench parse the scripts, in `scratch`, where no server listens. Throws UsageError.
  static void check_scripts(const Installation& installation, const RunSpec& spec,
                            const std::filesystem::path& scratch);

 private:
  void await_clients(Clock& clock);

  const RunSpec& spec_;
  std::filesystem::path folder_;
  std::list<Process> groups_;
};

}  // namespace orderfs::lab
