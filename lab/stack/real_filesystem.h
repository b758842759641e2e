// A new ext4 or xfs on a loop device, mounted.
#pragma once

#include "lab/spec/spec.h"
#include "lab/stack/loop_disk.h"

namespace orderfs::lab {

// Throws Error if this user or this host cannot make one.
void check_real_filesystem(Stack stack);

// Makes a sparse file that holds an empty filesystem. Throws Error.
void make_image(Stack stack, const std::filesystem::path& image, Bytes size, Duration limit);

class RealFilesystem {
 public:
  // Throws Error.
  RealFilesystem(const RunSpec& spec, const scheduler::Storage& storage,
                 const std::filesystem::path& image, std::filesystem::path mountpoint);
  RealFilesystem(const RealFilesystem&) = delete;
  RealFilesystem& operator=(const RealFilesystem&) = delete;
  // Drops whatever is dirty, and so does not wait for the modelled device to take it.
  ~RealFilesystem();

  // Throws Error and Interrupted.
  void sync(Duration limit) const;

 private:
  LoopDisk disk_;
  std::filesystem::path mountpoint_;
};

}  // namespace orderfs::lab
