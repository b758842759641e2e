// The leases, by slot and by file (control/short_cut.h). It keeps the board in step with them. Not
// thread-safe.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "fs/names/handles.h"
#include "fs/shortcut/board.h"
#include "fs/shortcut/clearing.h"
#include "fs/shortcut/ring_reader.h"

namespace orderfs::fs {

struct LeasedFile;

struct Lease {
  OpenHandle* handle = nullptr;
  LeasedFile* leased = nullptr;
  std::uint32_t slot = 0;
  std::vector<pid_t> holders;  // the processes that were given its descriptor
  Bytes furthest = 0;          // its highest limit so far
  bool ending = false;
};

struct LeasedFile {
  std::shared_ptr<OpenFile> file;
  std::vector<Lease*> leases;
  Clearing clearing;
};

class Leases {
 public:
  explicit Leases(Board& board) : board_(board) {}

  Lease* find(const OpenHandle& handle);
  LeasedFile* find(const OpenFile& file);
  // The lease that the call names, if it allows that process this call.
  const Lease* allowing(pid_t process, const RingCall& call) const;
  std::vector<std::shared_ptr<OpenFile>> files() const;

  // Null if the board is full.
  Lease* grant(OpenHandle& handle, pid_t process);
  // Returns true if it was the file's last.
  bool remove(const Lease& lease);
  // Puts the file's limit on the board.
  void show(const LeasedFile& leased);

 private:
  Board& board_;
  std::vector<std::unique_ptr<Lease>> by_slot_;
  std::unordered_map<const OpenFile*, LeasedFile> files_;
};

}  // namespace orderfs::fs
