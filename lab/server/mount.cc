#include "lab/server/mount.h"

#include <sys/stat.h>

#include <nlohmann/json.hpp>

namespace orderfs::lab {
namespace {

constexpr Duration kMountAnswer = std::chrono::seconds(60);

Launch daemon_launch(const RunSpec& spec, const std::filesystem::path& backing,
                     const std::filesystem::path& mountpoint, const std::filesystem::path& folder) {
  Launch launch{.argv = {own_program(), "mount", "-f", backing, mountpoint, "--trace",
                         std::filesystem::absolute(folder / "trace")},
                .log = folder / "mount.log",
                .stop_signal = SIGTERM};
  // The profile only lends its name: every setting follows.
  if (!spec.profile.empty()) launch.argv.insert(launch.argv.end(), {"--profile", spec.profile});
  for (const scheduler::Assignment& setting : scheduler::list(spec.machine)) {
    if (setting.key.ends_with("profile")) continue;
    launch.argv.insert(launch.argv.end(), {"--set", setting.key + "=" + setting.value});
  }
  return launch;
}

dev_t device_holding(const std::filesystem::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_dev : 0;
}

}  // namespace

std::string own_program() {
  static const std::string path = std::filesystem::read_symlink("/proc/self/exe");
  return path;
}

RunMount::RunMount(const RunSpec& spec, const std::filesystem::path& backing,
                   const std::filesystem::path& mountpoint, const std::filesystem::path& folder)
    : mountpoint_(mountpoint), daemon_(daemon_launch(spec, backing, mountpoint, folder)) {
  const dev_t outside = device_holding(mountpoint.parent_path());
  const auto settled = [&] { return !daemon_.running() || device_holding(mountpoint) != outside; };
  if (!wait_until(settled, kMountAnswer) || !daemon_.running()) {
    throw Error("cannot mount: {}", last_lines(daemon_.output()));
  }
}

stats::TextMap RunMount::settings() const {
  const auto status = nlohmann::json::parse(
      capture({{own_program(), "status", mountpoint_, "--json"}}, kMountAnswer));
  return status.at("settings").get<stats::TextMap>();
}

void RunMount::mark(const std::string& text) const {
  capture({{own_program(), "mark", mountpoint_, text}}, kMountAnswer);
}

void RunMount::unmount() {
  capture({{own_program(), "unmount", mountpoint_}});
  if (daemon_.wait() != 0) throw Error("the mount failed: {}", last_lines(daemon_.output()));
}

}  // namespace orderfs::lab
