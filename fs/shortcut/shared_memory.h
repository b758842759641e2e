// Memory that the daemon shares with clients, who cannot change its size.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "base/fd.h"

namespace orderfs::fs {

template <typename Layout>
struct SharedMemory {
  enum class Clients { read, write };
  struct Unmap {
    void operator()(Layout* mapped) const { ::munmap(mapped, sizeof(Layout)); }
  };

  // Filled with zeros. On failure `memory` is null.
  SharedMemory(const char* name, Clients may)
      : fd(::memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    if (!fd || ::ftruncate(fd.get(), sizeof(Layout)) != 0) return;
    void* mapped = ::mmap(nullptr, sizeof(Layout), PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
    if (mapped == MAP_FAILED) return;
    memory.reset(static_cast<Layout*>(mapped));
    const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
    if (::fcntl(fd.get(), F_ADD_SEALS, seals | (may == Clients::read ? F_SEAL_FUTURE_WRITE : 0))) {
      memory.reset();
    }
  }

  Fd fd;  // for clients to map
  std::unique_ptr<Layout, Unmap> memory;
};

}  // namespace orderfs::fs
