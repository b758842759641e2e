#include "fs/fuse/request_loop.h"

#include <linux/fuse.h>
#include <unistd.h>

#include "fs/fuse/libfuse.h"
#include "fs/fuse/protocol_extensions.h"

namespace orderfs::fs {

RawRequest RawRequest::receive(fuse_session* session, std::span<char> buffer, bool& ended) {
  const ssize_t size = ::read(fuse_session_fd(session), buffer.data(), buffer.size());
  // ENOENT: the request was interrupted. ENODEV: the filesystem is unmounted.
  ended = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR && errno != ENOENT);
  return RawRequest(buffer.first(std::max<ssize_t>(size, 0)));
}

// Every request on an open file has the handle first among its arguments.
std::uint64_t RawRequest::handle() const {
  return part_at<std::uint64_t>(bytes_, sizeof(fuse_in_header));
}

bool RawRequest::closes_handle() const {
  const std::uint32_t kind = part_at<fuse_in_header>(bytes_, 0).opcode;
  return kind == FUSE_RELEASE || kind == FUSE_RELEASEDIR;
}

bool RawRequest::in_background() const {
  const std::uint32_t kind = part_at<fuse_in_header>(bytes_, 0).opcode;
  return closes_handle() || kind == FUSE_FORGET || kind == FUSE_BATCH_FORGET ||
         kind == FUSE_INTERRUPT;
}

void RawRequest::process(fuse_session* session) const {
  extend_request(bytes_);
  const fuse_buf request{.size = bytes_.size(), .mem = bytes_.data()};
  fuse_session_process_buf(session, &request);
}

}  // namespace orderfs::fs
