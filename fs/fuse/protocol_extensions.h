// The parts of the kernel's FUSE protocol that libfuse 3.14 cannot speak. We edit the few messages
// concerned as they pass between the kernel and libfuse.
//
//   O_TMPFILE (Linux 6.1)               arrives as a create with that flag
//   parallel direct writes (6.2)        are allowed on uncached handles that have O_DIRECT
//   mappings of uncached handles (6.6)  are allowed
//   we clear set-id bits (5.11)         so that the kernel need not ask for an extended attribute
//                                       before each write
//   syncfs (session.cc, or 7.47         arrives as an access, which the kernel never sends to a
//   of the protocol for root)           mount whose permissions it checks
#pragma once

#include <sys/uio.h>

#include <span>

namespace orderfs::fs {

// Call it on each request, on the thread that then gives the request to libfuse.
void extend_request(std::span<char> request);
// Sends one of libfuse's replies to the kernel.
ssize_t send_extended_reply(int fd, iovec* parts, int count, void* user_data);

// Known once the first request has passed.
bool kernel_maps_uncached_files();
bool kernel_offers_syncfs();

}  // namespace orderfs::fs
