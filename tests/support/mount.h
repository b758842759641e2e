// A real orderfs mount in a temporary directory, gone again with the fixture.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tests/support/programs.h"
#include "tests/support/temp_dir.h"

namespace orderfs::test {

// Methods that return no status throw Error on failure.
class Mount {
 public:
  // Not mounted yet, so that the backing directory can be filled.
  Mount();
  // `arguments` follow those of `orderfs mount BACKING MOUNTPOINT --trace FILE`.
  explicit Mount(const std::vector<std::string>& arguments);
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
  ~Mount();

  // Each mount records a new trace. `wrapper` is a command that runs orderfs, such as prlimit.
  void mount(const std::vector<std::string>& arguments,
             const std::vector<std::string>& wrapper = {});
  void unmount();
  bool is_mounted() const;

  std::filesystem::path path() const { return dir_ / "mount"; }
  std::filesystem::path backing() const { return dir_ / "backing"; }
  std::filesystem::path trace() const;
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path() / name; }

  // Runs `orderfs NAME MOUNTPOINT ARGUMENTS...`.
  Finished command(const std::string& name, const std::vector<std::string>& arguments = {}) const;
  void set(const std::vector<std::string>& settings) const;
  nlohmann::json status() const;
  pid_t daemon() const { return daemon_; }

 private:
  TempDir dir_;
  int mounts_ = 0;
  pid_t daemon_ = 0;
};

}  // namespace orderfs::test
