#include "base/processes.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace orderfs {
namespace {

std::vector<char*> as_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

pid_t start_program(const std::vector<std::string>& argv, const std::function<bool()>& prepare,
                    const std::vector<std::string>& environment) {
  const std::vector<char*> words = as_pointers(argv);
  std::vector<char*> variables = as_pointers(environment);
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) return -errno;
  const Fd failures(ends[0]);
  Fd report(ends[1]);
  const pid_t child = ::fork();
  if (child < 0) return -errno;
  if (child == 0) {
    if (prepare())
      ::execvpe(words[0], words.data(), environment.empty() ? environ : variables.data());
    const int error = errno;
    write_all(report.get(), {reinterpret_cast<const char*>(&error), sizeof error});
    ::_exit(127);
  }
  report.reset();
  int error = 0;
  if (::read(failures.get(), &error, sizeof error) <= 0) return child;
  ::waitpid(child, nullptr, 0);
  return error == 0 ? -ECHILD : -error;
}

void replace_process(const std::vector<std::string>& argv) {
  ::execvp(argv[0].c_str(), as_pointers(argv).data());
  throw Error("cannot run {}: {}", argv[0], errno_text(errno));
}

std::vector<ListedProcess> list_processes() {
  std::vector<ListedProcess> processes;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    ListedProcess process{.pid = number_in<pid_t>(entry.path().filename().native()).value_or(0)};
    if (process.pid <= 0) continue;
    std::string stat;
    try {
      stat = read_file(entry.path() / "stat");
    } catch (const Error&) {
      continue;  // it has gone
    }
    // "PID (NAME) STATE PARENT ...", where NAME may hold any character.
    const std::size_t first = stat.find('(') + 1;
    const std::size_t last = stat.rfind(')');
    char state = 0;
    std::istringstream(stat.substr(last + 1)) >> state >> process.parent;
    process.name = stat.substr(first, last - first);
    process.zombie = state == 'Z';
    processes.push_back(std::move(process));
  }
  return processes;
}

Bytes memory_limit() {
  Bytes memory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // The line is ID:CONTROLLERS:/GROUP. Version 2 of control groups names no controller.
    const bool version_2 = line.starts_with("0::/");
    if (!version_2 && line.find(":memory:/") == std::string::npos) continue;
    const std::filesystem::path top = version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    const char* file = version_2 ? "memory.max" : "memory.limit_in_bytes";
    for (std::filesystem::path group = line.substr(line.find(":/") + 2);;
         group = group.parent_path()) {
      Bytes limit = 0;  // the file says "max" if there is none
      if (std::ifstream(top / group / file) >> limit) memory = std::min(memory, limit);
      if (group.empty()) break;
    }
  }
  return memory;
}

}  // namespace orderfs
