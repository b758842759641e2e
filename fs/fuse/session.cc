#include "fs/fuse/session.h"

#include <linux/loop.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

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

// Since Linux 6.18 the kernel passes syncfs and sync on to a `fuseblk` mount. Such a mount needs
// root and a block device, which it never reads or writes.
//
// An empty loop device. It frees itself when `fd` and the mount have both gone.
struct BlockDevice {
  Fd fd;  // none if we can have no device, or it would bring no syncfs
  std::string path;
};

BlockDevice device_for_syncfs() {
  utsname system{};
  ::uname(&system);
  if (::geteuid() != 0 || ::strverscmp(system.release, "6.18") < 0) return {};
  const Fd control(::open("/dev/loop-control", O_RDWR | O_CLOEXEC));
  const Fd nothing(::memfd_create("orderfs", MFD_CLOEXEC));
  loop_config config{.fd = static_cast<std::uint32_t>(nothing.get())};
  config.info.lo_flags = LO_FLAGS_AUTOCLEAR;
  // Somebody else may take the free device before we do.
  for (int attempt = 0; attempt < 100; ++attempt) {
    const int number = ::ioctl(control.get(), LOOP_CTL_GET_FREE);
    if (number < 0) break;
    const std::string path = "/dev/loop" + std::to_string(number);
    Fd device(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (device && ::ioctl(device.get(), LOOP_CONFIGURE, &config) == 0) {
      return {std::move(device), path};
    }
    if (errno != EBUSY && errno != ENXIO) break;
  }
  return {};
}

// Asks nothing of the daemon.
std::optional<dev_t> device_at(const std::filesystem::path& path) {
  struct statx status {};
  if (::statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, 0, &status) != 0) return std::nullopt;
  return makedev(status.stx_dev_major, status.stx_dev_minor);
}

std::string mount_arguments(const MountOptions& options, const std::string& block_device) {
  // noatime spares a GETATTR after every read.
  std::string text = "-osubtype=orderfs,default_permissions,noatime";
  if (options.allow_other) text += ",allow_other";
  if (!block_device.empty()) return text + ",blkdev,fsname=" + block_device;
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
  // Anybody on the host may call sync, at a moment that a virtual clock could not repeat.
  const bool wants_syncfs = options.virtual_clock.empty();
  const BlockDevice block = wants_syncfs ? device_for_syncfs() : BlockDevice();
  const CapturedErrors errors;
  const bool on_block = block.fd && try_mount(options, block.path);
  if (!on_block && !try_mount(options, "")) {
    throw Error("cannot mount on {}: {}; orderfs doctor checks the set-up",
                options.mountpoint.native(), errors.line());
  }
  answer_init();
  if (on_block || (wants_syncfs && kernel_offers_syncfs())) {
    filesystem_.handles.open(kRootNode, O_RDONLY, root_);
  }
}

bool Session::try_mount(const MountOptions& options, const std::string& block_device) {
  fuse_lowlevel_ops handlers{};
  add_name_handlers(handlers);
  add_attribute_handlers(handlers);
  add_data_handlers(handlers);
  add_ioctl_handler(handlers);

  fuse_args arguments = FUSE_ARGS_INIT(0, nullptr);
  fuse_opt_add_arg(&arguments, "orderfs");
  fuse_opt_add_arg(&arguments, mount_arguments(options, block_device).c_str());
  session_ = fuse_session_new(&arguments, &handlers, sizeof handlers, &filesystem_);
  fuse_opt_free_args(&arguments);
  mounted_ = session_ != nullptr && fuse_session_mount(session_, options.mountpoint.c_str()) == 0;
  device_ = device_at(mountpoint_);
  // libfuse insists on a way to read, although the workers read for themselves.
  const fuse_custom_io io{
      .writev = send_extended_reply,
      .read = [](int fd, void* to, std::size_t size, void*) { return ::read(fd, to, size); }};
  if (mounted_ && fuse_session_custom_io(session_, &io, fuse_session_fd(session_)) == 0)
    return true;
  unmount();
  if (session_ != nullptr) fuse_session_destroy(session_);
  return false;
}

// The mount has queued that request, which says what the kernel offers.
void Session::answer_init() {
  std::vector<char> buffer(kRequestBuffer);
  bool ended = false;
  const RawRequest init = RawRequest::receive(session_, buffer, ended);
  if (!init.bytes().empty()) init.process(session_);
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

bool Session::sync_for_kernel(const Request& request) {
  if (!takes_syncfs()) return false;
  has_synced_for_kernel_ = true;
  sync_all(request, *root_);
  return true;
}

// The kernel's own syncfs starts the writeback of shared mappings, but need not wait for it.
void Session::sync_all(const Request& request, Handle& handle) {
  for (const NodeId node : filesystem_.handles.mappable_files()) flush_kernel_cache(node);
  filesystem_.workers.await_mapped_writes();
  filesystem_.tree.recorder.syncfs(request.thread);
  filesystem_.engine.calls.sync(request, handle, SyncScope::filesystem);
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
