#include "tests/support/mount.h"

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/fd.h"

namespace orderfs::test {

Mount::Mount() {
  std::filesystem::create_directory(path());
  std::filesystem::create_directory(backing());
}

Mount::Mount(const std::vector<std::string>& arguments) : Mount() { mount(arguments); }

Mount::~Mount() {
  try {
    if (!is_mounted() || run_orderfs({"unmount", path()}, 20).status == 0) return;
    if (daemon_ != 0) ::kill(daemon_, SIGKILL);
    run({"fusermount3", "-uz", path()});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cannot remove %s: %s\n", path().c_str(), error.what());
  }
}

void Mount::mount(const std::vector<std::string>& arguments,
                  const std::vector<std::string>& wrapper) {
  ++mounts_;
  std::vector<std::string> words = wrapper;
  words.insert(words.end(), {orderfs_path(), "mount", backing(), path(), "--trace", trace()});
  words.insert(words.end(), arguments.begin(), arguments.end());
  output_of(run(words));
  daemon_ = status().at("daemon_pid");
}

void Mount::unmount() { output_of(command("unmount")); }

bool Mount::is_mounted() const {
  return read_file("/proc/self/mounts").find(" " + path().native() + " ") != std::string::npos;
}

std::filesystem::path Mount::trace() const { return dir_ / (std::to_string(mounts_) + ".trace"); }

Finished Mount::command(const std::string& name, const std::vector<std::string>& arguments) const {
  std::vector<std::string> words{name, path()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_orderfs(words);
}

void Mount::set(const std::vector<std::string>& settings) const {
  output_of(command("set", settings));
}

nlohmann::json Mount::status() const {
  return nlohmann::json::parse(output_of(command("status", {"--json"})));
}

}  // namespace orderfs::test
