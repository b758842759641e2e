#include "fs/fuse/protocol_extensions.h"

#include <fcntl.h>
#include <linux/fuse.h>

#include <atomic>
#include <cstddef>
#include <cstring>

#include "fs/fuse/request_loop.h"

namespace orderfs::fs {
namespace {

// Debian 12's kernel headers are older than these.
constexpr std::uint32_t kParallelDirectWrites = 1 << 6;  // FOPEN_PARALLEL_DIRECT_WRITES
constexpr std::uint32_t kMapUncached = 1 << (36 - 32);   // FUSE_DIRECT_IO_ALLOW_MMAP, in flags2
constexpr std::uint32_t kHasSyncfs = 1 << (44 - 32);     // FUSE_HAS_SYNCFS, in flags2

std::atomic<std::uint32_t> offered = 0;  // of those two

// The request that this thread is serving, if its reply needs an edit.
struct Awaited {
  std::uint64_t unique = 0;
  std::uint32_t opcode = 0;
  std::uint32_t flags = 0;  // of INIT: those to add
};
thread_local Awaited awaited;

void set_bits(const iovec& part, std::size_t offset, std::uint32_t bits) {
  *reinterpret_cast<std::uint32_t*>(static_cast<char*>(part.iov_base) + offset) |= bits;
}

}  // namespace

bool kernel_maps_uncached_files() { return (offered & kMapUncached) != 0; }
bool kernel_offers_syncfs() { return (offered & kHasSyncfs) != 0; }

void extend_request(std::span<char> request) {
  auto header = part_at<fuse_in_header>(request, 0);
  if (header.opcode == FUSE_TMPFILE || header.opcode == FUSE_SYNCFS) {
    // Its stand-in has arguments of the same size, and the same reply.
    header.opcode = header.opcode == FUSE_TMPFILE ? FUSE_CREATE : FUSE_ACCESS;
    std::memcpy(request.data(), &header, sizeof header);
  }
  if (header.opcode == FUSE_INIT) {
    const auto offer = part_at<fuse_init_in>(request, sizeof header);
    offered = offer.flags2 & (kMapUncached | kHasSyncfs);
    awaited = {header.unique, FUSE_INIT, offer.flags & (FUSE_HANDLE_KILLPRIV_V2 | FUSE_INIT_EXT)};
  } else if (header.opcode == FUSE_OPEN || header.opcode == FUSE_CREATE) {
    const auto open_flags = part_at<std::uint32_t>(request, sizeof header);
    if ((open_flags & O_DIRECT) != 0) awaited = {header.unique, header.opcode};
  }
}

ssize_t send_extended_reply(int fd, iovec* parts, int count, void*) {
  const auto& header = *static_cast<const fuse_out_header*>(parts[0].iov_base);
  if (count == 2 && header.error == 0 && header.unique == awaited.unique && awaited.unique != 0) {
    const iovec& body = parts[1];
    if (awaited.opcode != FUSE_INIT) {
      // The kernel ignores it on a cached handle.
      set_bits(body, body.iov_len - sizeof(fuse_open_out) + offsetof(fuse_open_out, open_flags),
               kParallelDirectWrites);
    } else if (body.iov_len >= sizeof(fuse_init_out)) {
      set_bits(body, offsetof(fuse_init_out, flags), awaited.flags);
      set_bits(body, offsetof(fuse_init_out, flags2), offered);
    }
  }
  return ::writev(fd, parts, count);
}

}  // namespace orderfs::fs
