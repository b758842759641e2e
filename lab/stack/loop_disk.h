// A loop device of the run's own. It is made for the run and removed after it, because the kernel
// would keep its settings for the next user.
#pragma once

#include <filesystem>
#include <string>

#include "base/fd.h"

namespace orderfs::lab {

class LoopDisk {
 public:
  // Requests go to the image with direct I/O. Throws Error.
  explicit LoopDisk(const std::filesystem::path& image);
  // Its filesystem must be unmounted. Otherwise the kernel frees the image once that has happened,
  // and some later run removes the device.
  ~LoopDisk();

  std::filesystem::path path() const;
  // `name` is a file of the device's directory in /sys/block. These throw Error.
  std::string get(const std::string& name) const;
  void set(const std::string& name, const std::string& value) const;
  // False if the kernel lacks the file, or refuses the value.
  bool try_set(const std::string& name, const std::string& value) const;

 private:
  void remove();

  Fd control_;
  Fd device_;
  int number_ = 0;
};

}  // namespace orderfs::lab
