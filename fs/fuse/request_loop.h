// Whoever reads the kernel's requests and runs their handlers: Workers on the wall clock, and
// Lockstep on a virtual one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/units.h"
#include "fs/engine/surroundings.h"

struct fuse_session;

namespace orderfs::fs {

inline constexpr Bytes kRequestBuffer = kMiB + 8 * kKiB;  // the largest write, and its headers

class RequestLoop : public WorkerPool {
 public:
  // Serves until stop() or the unmount.
  virtual void run(fuse_session* session) = 0;
  virtual void stop() = 0;
  // Has `handler` run as a job after the next interrupt().
  void on_interrupt(std::function<void()> handler) { interrupt_handler_ = std::move(handler); }
  // Safe in a signal handler.
  virtual void interrupt() = 0;

  // Whether another thread takes requests after step_aside().
  virtual bool has_stand_in() const = 0;
  // Returns when every write from a shared mapping that was read before now has been handled.
  // Before Linux 6.16 the kernel ends such a writeback when it has queued the request.
  virtual void await_mapped_writes() = 0;

 protected:
  std::function<void()> interrupt_handler_;
};

// Reads a structure out of one of the kernel's messages.
// What a shorter message lacks, as one from an older kernel may, reads as zeros.
template <typename Part>
Part part_at(std::span<const char> message, std::size_t offset) {
  Part part{};
  if (offset >= message.size()) return part;
  std::memcpy(&part, message.data() + offset, std::min(sizeof part, message.size() - offset));
  return part;
}

// A request as the kernel sent it, for a loop that has to look before it runs the handler.
class RawRequest {
 public:
  explicit RawRequest(std::span<char> bytes) : bytes_(bytes) {}

  // Waits for the next one. It is empty after a signal, and then `ended` says if none will come.
  static RawRequest receive(fuse_session* session, std::span<char> buffer, bool& ended);

  std::span<char> bytes() const { return bytes_; }
  // Only for a request on an open file.
  std::uint64_t handle() const;
  bool closes_handle() const;
  // Whether the kernel sends it in its own time, with no caller waiting.
  bool in_background() const;

  void process(fuse_session* session) const;

 private:
  std::span<char> bytes_;
};

}  // namespace orderfs::fs
