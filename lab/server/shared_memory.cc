#include "lab/server/shared_memory.h"

#include <fmt/core.h>
#include <sys/shm.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/processes.h"
#include "base/text.h"

namespace orderfs::lab {

void SharedMemory::note(pid_t postmaster, bool isolated) {
  for (const ListedProcess& process : list_processes()) {
    if (process.pid != postmaster && process.parent != postmaster) continue;
    std::ifstream maps(fmt::format("/proc/{}/maps", process.pid));
    // "RANGE MODE OFFSET DEVICE INODE PATH". A System V segment's inode is its id.
    for (std::string line; std::getline(maps, line);) {
      std::string skipped;
      std::string inode;
      std::string path;
      std::istringstream(line) >> skipped >> skipped >> skipped >> skipped >> inode >> path;
      if (path.starts_with("/SYSV")) system_v_ids_.insert(number_in<int>(inode).value_or(-1));
      if (!isolated && path.starts_with("/dev/shm/PostgreSQL.")) files_.insert(path);
    }
  }
}

void SharedMemory::remove() const {
  for (const int id : system_v_ids_) ::shmctl(id, IPC_RMID, nullptr);
  for (const std::string& file : files_) ::unlink(file.c_str());
}

}  // namespace orderfs::lab
