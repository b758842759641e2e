// A run's cluster on the host's own filesystem, page cache and I/O scheduler, with the model as
// their disk:
//
//   server ► ext4 or xfs ► loop device ► an image on the run's mount ► controller ► device
//
// The mount passes everything through until the cluster is in place, and again after the load.
#pragma once

#include <list>

#include "lab/host/workspace.h"
#include "lab/server/mount.h"
#include "lab/stack/real_filesystem.h"

namespace orderfs::lab {

// Methods throw Error and Interrupted.
class RealStack {
 public:
  // Returns with a copy of `cluster` in place, and the device modelled. The trace and the daemon's
  // log go into `folder`.
  RealStack(const RunSpec& spec, const std::filesystem::path& cluster,
            const RunDirectory& directory, const std::filesystem::path& folder);

  RunMount& mount() { return mount_; }
  std::filesystem::path data() const { return top_ / "data"; }

  // Writes everything out at the host's speed, and empties the cache of the cluster's files.
  void settle();
  // Takes it all down in order, and completes the trace.
  void finish();

 private:
  // Unmounts the last one first.
  struct Filesystems : std::list<RealFilesystem> {
    ~Filesystems() { unmount(); }
    void unmount() {
      while (!empty()) pop_back();
    }
  };

  void fill_page_cache() const;

  Duration limit_;
  std::filesystem::path top_;
  RunMount mount_;
  Filesystems filesystems_;
};

}  // namespace orderfs::lab
