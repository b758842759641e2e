#include "fs/fuse/session.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "fs/fuse/handlers.h"
#include "fs/fuse/protocol_extensions.h"

namespace orderfs::fs {
namespace {

// libfuse and fusermount3 explain a failure on standard error only.
class CapturedErrors {
 public:
  CapturedErrors()
      : saved_(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)),
        text_(::memfd_create("errors", MFD_CLOEXEC)) {
    ::dup2(text_.get(), STDERR_FILENO);
  }
  CapturedErrors(const CapturedErrors&) = delete;
  CapturedErrors& operator=(const CapturedErrors&) = delete;
  ~CapturedErrors() { ::dup2(saved_.get(), STDERR_FILENO); }

  std::string line() const {
    std::string text(trim(read_file(path_of_descriptor(text_.get()))));
    std::replace(text.begin(), text.end(), '\n', ' ');
    return text;
  }

 private:
  Fd saved_;
  Fd text_;
};

// Asks nothing of the daemon.
std::optional<dev_t> device_at(const std::filesystem::path& path) {
  struct statx status {};
  if (::statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, 0, &status) != 0) return std::nullopt;
  return makedev(status.stx_dev_major, status.stx_dev_minor);
}

std::string mount_arguments(const MountOptions& options) {
  // noatime spares a GETATTR after every read.
  std::string text = "-osubtype=orderfs,default_permissions,noatime";
  if (options.allow_other) text += ",allow_other";
  text += ",fsname=";
  for (const char c : options.directory.native()) {
    if (c == ',' || c == '\\') text += '\\';
    text += c;
  }
  return text;
}

}  // namespace

Session::Session(const MountOptions& options, const Filesystem& filesystem)
    : filesystem_(filesystem), mountpoint_(options.mountpoint) {
  static_assert(kRootNode == FUSE_ROOT_ID);
  filesystem_.session = this;
  fuse_lowlevel_ops handlers{};
  add_name_handlers(handlers);
  add_attribute_handlers(handlers);
  add_data_handlers(handlers);
  add_ioctl_handler(handlers);

  const CapturedErrors errors;
  fuse_args arguments = FUSE_ARGS_INIT(0, nullptr);
  fuse_opt_add_arg(&arguments, "orderfs");
  fuse_opt_add_arg(&arguments, mount_arguments(options).c_str());
  session_ = fuse_session_new(&arguments, &handlers, sizeof handlers, &filesystem_);
  fuse_opt_free_args(&arguments);
  mounted_ = session_ != nullptr && fuse_session_mount(session_, options.mountpoint.c_str()) == 0;
  device_ = device_at(mountpoint_);
  // libfuse insists on a way to read, although the workers read for themselves.
  const fuse_custom_io io{
      .writev = send_extended_reply,
      .read = [](int fd, void* to, std::size_t size, void*) { return ::read(fd, to, size); }};
  if (mounted_ && fuse_session_custom_io(session_, &io, fuse_session_fd(session_)) == 0) return;
  unmount();
  if (session_ != nullptr) fuse_session_destroy(session_);
  throw Error("cannot mount on {}: {}; orderfs doctor checks the set-up",
              options.mountpoint.native(), errors.line());
}

Session::~Session() {
  unmount();
  fuse_session_destroy(session_);
}

bool Session::flush_kernel_cache(NodeId node, Bytes offset) {
  if (!filesystem_.workers.has_stand_in()) return false;
  filesystem_.workers.step_aside();
  return fuse_lowlevel_notify_inval_inode(session_, node, offset, 0) == 0;
}

void Session::unmount() {
  if (!std::exchange(mounted_, false)) return;
  // While the connection lives, libfuse detaches whatever is at the path. If our mount has left it
  // but lingers elsewhere, that is someone else's filesystem; closing the device ends ours.
  pollfd connection{fuse_session_fd(session_), 0, 0};
  const bool connected = ::poll(&connection, 1, 0) == 0;
  if (!connected || device_at(mountpoint_) == device_) fuse_session_unmount(session_);
}

}  // namespace orderfs::fs
