// What is tested: where it starts, what it does, and what judges its states. Functions throw Error
// and Interrupted.
#pragma once

#include "lab/crash/crash_test.h"
#include "lab/host/workspace.h"
#include "lab/server/server.h"

namespace orderfs::lab::crash {

struct Subject {
  const Workspace& workspace;
  bool isolated = true;  // without that, states are built on the disk, and one at a time
  std::filesystem::path folder = workspace.path() / "run-0";  // as the janitor knows it
  std::filesystem::path data = folder / "data";
  std::filesystem::path mountpoint = folder / "mount";
  Paths read_only;

  Launch program;
  // If set, it runs in the program's place, and calls run().
  std::function<void()> play;
  int output = -1;  // while it is recorded, what is written here is acknowledged

  Launch checker;
  Reach reach;  // with this, the checker sees no other files than these, the system's and its state
  // If set, it is told what the checker printed in the complete state, and may add to the lines.
  std::function<void(History&, const std::string&)> learn;

  // Has its standard output acknowledged. It must succeed.
  void run(Launch launch) const;
};

// Makes subject.data, and fills in the rest.
void prepare(Subject& subject, const Options& options);
// The part of that for `--check postgres`. The directory is then a cluster.
void prepare_postgres(Subject& subject, const Options& options);

// Runs the subject once, on a mount that logs every change. Throws if it fails, takes too long or
// changes too much, or if the recording does not lead to the directory that it left.
History record(Subject& subject, const Options& options);

}  // namespace orderfs::lab::crash
