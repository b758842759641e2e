// The log from which `orderfs crash-test` works: every change to a mount with its content, every
// sync, and what the program printed, all in one order. It is scratch, which one build writes and
// reads on one host, so it has no version. Inodes are the backing directory's.
#pragma once

#include <sys/stat.h>

#include <filesystem>

#include "base/units.h"

namespace orderfs::trace {

struct Attributes {
  mode_t mode = 0;
  uid_t user = 0;
  gid_t group = 0;

  bool operator==(const Attributes&) const = default;
};

inline Attributes attributes_of(const struct stat& status) {
  return {status.st_mode, status.st_uid, status.st_gid};
}

struct Change {
  enum class Kind : std::uint8_t {
    create,      // inode, parent, name (none for O_TMPFILE), attributes; data: a symlink's target
    link,        // inode, parent, name
    unlink,      // parent, name
    rename,      // parent, name, new_parent; data: the new name
    exchange,    // the same
    attributes,  // inode, attributes
    truncate,    // inode; offset: the new size
    allocate,    // inode; offset: its least size from now on
    erase,       // inode, offset, length
    write,       // inode, offset, data
    fsync,       // inode; for a synchronous write, its offset and length
    fdatasync,   // the same
    syncfs,
    output,  // data
    begin,   // the records so far make the directory as the program finds it
    end,     // none is missing
  };

  Kind kind = Kind::begin;
  ino_t inode = 0;
  Bytes offset = 0;
  Bytes length = 0;
  ino_t parent = 0;
  ino_t new_parent = 0;
  Attributes attributes;
  bool mapped = false;  // a write is the writeback of a mapping, whose stores came earlier
  timespec modified{};  // before `begin`
  std::uint32_t name_size = 0;
  std::uint32_t data_size = 0;
};

inline std::string record_of(Change change, std::string_view name, std::string_view data) {
  change.name_size = name.size();
  change.data_size = data.size();
  return std::string(reinterpret_cast<char*>(&change), sizeof change).append(name).append(data);
}

// The FIFO, made before the mount, through which the program's standard output enters the log.
inline std::filesystem::path output_pipe_for(std::filesystem::path log) { return log += ".output"; }

}  // namespace orderfs::trace
