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
#include "lab/stack/loop_disk.h"

namespace orderfs::lab {

// Throws Error if this user or this host cannot make one.
void check_real_filesystem(Stack stack);

// A new ext4 or xfs on a loop device, mounted.
class RealFilesystem {
 public:
  // Throws Error.
  RealFilesystem(const RunSpec& spec, const scheduler::Storage& storage,
                 const std::filesystem::path& image, std::filesystem::path mountpoint);
  // Drops whatever is dirty, and so does not wait for the modelled device to take it.
  ~RealFilesystem();

  const std::filesystem::path& mountpoint() const { return mountpoint_; }

 private:
  LoopDisk disk_;
  std::filesystem::path mountpoint_;
};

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
