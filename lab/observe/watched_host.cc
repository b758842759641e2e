#include "lab/observe/watched_host.h"

#include <sched.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/processes.h"
#include "base/text.h"

namespace orderfs::lab {
namespace {

// "" if it has gone, or may not be read.
std::string kernel_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::string(trim(text.str()));
}

std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) numbers.push_back(number_in<double>(word).value_or(0));
  }
  return numbers;
}

std::string data_directory_of(pid_t postmaster) {
  std::error_code not_ours;
  std::string directory =
      std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", postmaster), not_ours);
  const std::string command = kernel_file(fmt::format("/proc/{}/cmdline", postmaster));
  const std::vector<std::string_view> words = split(command, '\0');
  for (std::size_t i = 1; i < words.size() && not_ours; ++i) {
    if (words[i - 1] == "-D" && words[i].starts_with('/')) directory = words[i];
  }
  return directory;
}

void find_device(const std::filesystem::path& data, WatchedHost& host) {
  struct stat status {};
  if (data.empty() || ::stat(data.c_str(), &status) != 0) return;
  const std::string number = fmt::format("{}:{}", major(status.st_dev), minor(status.st_dev));
  if (std::filesystem::exists("/sys/dev/block/" + number)) host.device = "/sys/dev/block/" + number;
  const std::string mounts = kernel_file("/proc/self/mountinfo");
  for (const std::string_view line : split(mounts, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    const auto dash = std::ranges::find(words, "-");
    if (words.size() > 2 && words[2] == number && words.end() - dash > 1) host.filesystem = dash[1];
  }
  struct stat wal {};
  host.wal_apart = ::stat((data / "pg_wal").c_str(), &wal) == 0 && wal.st_dev != status.st_dev;
}

}  // namespace

std::optional<WatchedHost> WatchedHost::of(const ServerFacts& server) {
  // Behind a tunnel or in a container the pids are another host's, and here no server has them all.
  std::map<pid_t, std::size_t> children;
  for (const ListedProcess& process : list_processes()) {
    if (std::ranges::count(server.own_processes, process.pid) != 0 &&
        process.name.starts_with("post"))
      ++children[process.parent];
  }
  if (children.size() != 1 || 2 * children.begin()->second <= server.own_processes.size())
    return std::nullopt;
  WatchedHost host{.postmaster = children.begin()->first};
  cpu_set_t cores;
  if (::sched_getaffinity(host.postmaster, sizeof cores, &cores) == 0)
    host.cores = CPU_COUNT(&cores);
  const std::string pages = kernel_file("/proc/vmstat");
  host.ram = number_after<Bytes>("MemTotal:", kernel_file("/proc/meminfo")) * kKiB;
  host.dirty_background =
      number_after<Bytes>("nr_dirty_background_threshold", pages) * ::getpagesize();
  host.dirty_limit = number_after<Bytes>("nr_dirty_threshold", pages) * ::getpagesize();
  host.dirty_expire = std::chrono::milliseconds(
      10 * number_after<int>("", kernel_file("/proc/sys/vm/dirty_expire_centisecs")));
  find_device(
      server.data_directory.empty() ? data_directory_of(host.postmaster) : server.data_directory,
      host);
  return host;
}

std::string WatchedHost::queue(const char* name) const {
  if (device.empty()) return "";
  return kernel_file(device / (std::filesystem::exists(device / "partition") ? ".." : ".") /
                     "queue" / name);
}

// The places of the fields are those of proc(5), and of the kernel's Documentation/block/stat.rst.
void WatchedHost::sample(Counters& counters) const {
  double ticks = 0;
  for (const ListedProcess& process : list_processes()) {
    if (process.pid != postmaster && process.parent != postmaster) continue;
    const std::string status = kernel_file(fmt::format("/proc/{}/stat", process.pid));
    const std::vector<double> fields = numbers_in(status.substr(status.rfind(')') + 1));
    if (fields.size() > 14) ticks += fields[11] + fields[12] + fields[13] + fields[14];
  }
  if (ticks > 0)
    counters["cpu_share_s"] = ticks / static_cast<double>(::sysconf(_SC_CLK_TCK)) / cores;
  counters["dirty_bytes"] = 1024 * number_after<double>("Dirty:", kernel_file("/proc/meminfo"));
  const std::vector<double> work =
      numbers_in(device.empty() || wal_apart ? "" : kernel_file(device / "stat"));
  if (work.size() < 8) return;
  // A flush counts as a write there, and has its own fields since Linux 5.5.
  const bool flushes = work.size() > 16;
  counters.insert({{"device_reads", work[0]},
                   {"device_read_bytes", work[2] * kSectorSize},
                   {"device_read_ms", work[3]},
                   {"device_writes", work[4]},
                   {"device_write_bytes", work[6] * kSectorSize},
                   {"device_write_ms", work[7]},
                   {"device_flushes", flushes ? work[15] : 0},
                   {"device_flush_ms", flushes ? work[16] : 0}});
}

}  // namespace orderfs::lab
