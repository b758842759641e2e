#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "control/client.h"
#include "fs/daemon/daemon.h"
#include "lab/server/installation.h"

namespace orderfs::cli {
namespace {

struct Finding {
  enum Grade { ok, note, failed };
  Grade grade;
  std::string text;  // with the fix, unless it is ok
};

Finding check_device() {
  const std::string problem = fs::fuse_device_problem();
  return problem.empty() ? Finding{Finding::ok, "can be opened"}
                         : Finding{Finding::failed, problem};
}

Finding check_fusermount() {
  if (::geteuid() == 0) return {Finding::ok, "root does not need it"};
  for (const char* path :
       {"/usr/bin/fusermount3", "/bin/fusermount3", "/usr/local/bin/fusermount3"}) {
    struct stat status {};
    if (::stat(path, &status) != 0) continue;
    if ((status.st_mode & S_ISUID) != 0) return {Finding::ok, path};
    return {Finding::failed, fmt::format("{0} is not set-uid; have root run: chmod u+s {0}", path)};
  }
  return {Finding::failed, "not found; have root run: apt-get install fuse3"};
}

Finding check_sharing() {
  if (::geteuid() == 0) return {Finding::ok, "root's mounts are open to other users without it"};
  std::ifstream configuration("/etc/fuse.conf");
  for (std::string line; std::getline(configuration, line);) {
    if (trim(line.substr(0, line.find('#'))) == "user_allow_other") return {Finding::ok, "set"};
  }
  return {Finding::note,
          "not set, so only you can use your mounts; for --allow-other, have root add the line "
          "user_allow_other to /etc/fuse.conf"};
}

bool anyone_can_read(const std::filesystem::path& file) {
  using std::filesystem::perms;
  perms needed = perms::others_read;
  for (auto path = file; path != path.root_path(); path = path.parent_path()) {
    if ((std::filesystem::status(path).permissions() & needed) == perms::none) return false;
    needed = perms::others_exec;
  }
  return true;
}

Finding check_shim() {
  try {
    const std::filesystem::path shim = control::shim_path();
    if (anyone_can_read(shim)) return {Finding::ok, shim};
    return {Finding::note,
            shim.native() +
                " cannot be read by other users, so a server that runs as one would "
                "go without it; install orderfs, or name a readable copy in ORDERFS_SHIM"};
  } catch (const Error& error) {
    return {Finding::failed, error.what()};
  }
}

Finding check_server(const std::string& kind) {
  try {
    const lab::Installation server(lab::Installation::locate(kind, {}));
    return {Finding::ok, fmt::format("{} in {}", trim(server.version()), server.bin().native())};
  } catch (const Error& error) {
    return {Finding::note, error.what()};
  }
}

// Every modelled wait ends with such a sleep.
Finding check_timer() {
  constexpr Duration kNap = std::chrono::microseconds(500);
  constexpr Duration kTolerable = std::chrono::milliseconds(1);
  ::prctl(PR_SET_TIMERSLACK, 1UL);
  std::vector<Duration> late(400);
  for (Duration& sample : late) {
    const auto due = std::chrono::steady_clock::now() + kNap;
    std::this_thread::sleep_until(due);
    sample = std::chrono::steady_clock::now() - due;
  }
  std::sort(late.begin(), late.end());
  const Duration p99 = late[late.size() * 99 / 100];
  const std::string figures =
      fmt::format("a sleep ends late by p50 {}, p99 {} (measured)",
                  human_duration(late[late.size() / 2]), human_duration(p99));
  if (p99 <= kTolerable) return {Finding::ok, figures};
  return {Finding::note, figures + "; stop other work on this machine, or raise device.slowdown"};
}

int run_doctor() {
  const std::pair<const char*, Finding> findings[] = {{"/dev/fuse", check_device()},
                                                      {"fusermount3", check_fusermount()},
                                                      {"user_allow_other", check_sharing()},
                                                      {"shim", check_shim()},
                                                      {"stock server", check_server("stock")},
                                                      {"patched server", check_server("patched")},
                                                      {"timer", check_timer()}};
  int status = 0;
  for (const auto& [subject, finding] : findings) {
    constexpr const char* kGrades[] = {"ok", "note", "FAILED"};
    fmt::print("{:<7}{:<18}{}\n", kGrades[finding.grade], subject, printable(finding.text));
    if (finding.grade == Finding::failed) status = 1;
  }
  return status;
}

const Registration kDoctor([] {
  return Command{"doctor",
                 "Check what orderfs needs on this machine, and say how to fix it",
                 "orderfs doctor",
                 {},
                 run_doctor};
});

}  // namespace
}  // namespace orderfs::cli
