// Injected faults: which calls fail or dawdle. Not thread-safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace orderfs::fs {

struct Fault {
  enum class On { read, write, sync };

  On on = On::write;
  std::string pattern = "*";  // a glob over the path in the mount; * also matches slashes
  int error = 0;
  Duration delay{};
  bool drop_dirty = false;             // a failed sync forgets the file's dirty pages
  std::optional<std::uint64_t> times;  // how often it may still fire

  std::string describe() const;
};

class Faults {
 public:
  // Throws UsageError for a fault that makes no sense, or one too many.
  void add(const Fault& fault);
  void clear() { faults_.clear(); }
  const std::vector<Fault>& all() const { return faults_; }

  // The oldest fault that matches, counted as fired.
  std::optional<Fault> fire(Fault::On on, const std::string& path);

 private:
  std::vector<Fault> faults_;
};

}  // namespace orderfs::fs
