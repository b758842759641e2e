#include "shim/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <mntent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool daemon_is_gone(int error) { return error == ENOTCONN || error == ECONNABORTED; }

int ask(int fd, uint32_t kind, off64_t offset, off64_t length, uint32_t argument) {
  const struct orderfs_call call = {ORDERFS_PROTOCOL_VERSION, kind, offset, length, argument, 0};
  const int saved = errno;
  const int result = ioctl(fd, ORDERFS_IOC_CALL, &call);
  const int error = errno;
  errno = saved;
  if ((result & ~ORDERFS_CALL_ERRNO_MASK) == ORDERFS_CALL_ANSWERED) {
    return result & ORDERFS_CALL_ERRNO_MASK;
  }
  return result < 0 && (daemon_is_gone(error) || error == ENOMEM) ? error : NOT_ANSWERED;
}

uint64_t examine(int fd, struct statx* status) {
  const int saved = errno;
  const int failed = statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                           STATX_TYPE | STATX_INO | STATX_SIZE, status);
  errno = saved;
  return failed ? 0 : (uint64_t)status->stx_dev_major << 32 | status->stx_dev_minor;
}

bool may_be_on_mount(uint64_t device, const struct statx* status) {
  return device != 0 && S_ISREG(status->stx_mode) &&
         (status->stx_dev_major == UNNAMED_MAJOR || status->stx_dev_major == LOOP_MAJOR);
}

/*
 * Remembers the last mount that answered, which saves a round trip a call. If another filesystem
 * has taken over its device number, the call itself goes unanswered.
 */
static bool is_orderfs(int fd, uint64_t device) {
  static _Atomic uint64_t known_device;
  if (device == atomic_load_explicit(&known_device, memory_order_relaxed)) return true;
  const int error = ask(fd, ORDERFS_CALL_PROBE, 0, 0, 0);
  if (error == 0) atomic_store_explicit(&known_device, device, memory_order_relaxed);
  return error != NOT_ANSWERED;
}

bool on_mount(int fd) {
  struct statx status;
  const uint64_t device = examine(fd, &status);
  return device != 0 && (S_ISREG(status.stx_mode) || S_ISDIR(status.stx_mode)) &&
         is_orderfs(fd, device);
}

/* Every change of a size goes through the kernel, so there is no need to ask the daemon. */
bool size_on_mount(int fd, off64_t* size) {
  struct statx status;
  const uint64_t device = examine(fd, &status);
  if (device == 0 || !S_ISREG(status.stx_mode) || !is_orderfs(fd, device)) return false;
  *size = (off64_t)status.stx_size;
  return true;
}

int hand_over_mapped_pages(int fd) {
  const unsigned all =
      SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  const int saved = errno;
  const int error = syscall(SYS_sync_file_range, fd, 0L, 0L, all) == 0 ? 0 : errno;
  errno = saved;
  /* The kernel reports a failed writeback once, so only a refusal may fall back. */
  return error == ENOSYS || error == EPERM ? NOT_ANSWERED : error;
}

/* `wanted` is a device, or 0 for any. Returns 0 or an errno value. */
static int sync_mountpoint(const char* path, uint64_t wanted) {
  /* O_PATH asks nothing of the daemon, so an unrelated mount that is stuck holds nobody up. */
  const int place = open(path, O_PATH | O_CLOEXEC);
  struct statx status;
  const uint64_t device = examine(place, &status);
  int error = 0;
  if (device != 0 && (wanted == 0 || device == wanted)) {
    const int root = openat(place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    error = root < 0 ? errno : ask(root, ORDERFS_CALL_SYNCFS, 0, 0, ORDERFS_AFTER_SYSTEM_CALL);
    if (root >= 0) close(root);
  }
  if (place >= 0) close(place);
  return error == NOT_ANSWERED ? 0 : error;
}

int sync_mounts(int fd) {
  const int saved = errno;
  struct statx status;
  const uint64_t wanted = fd < 0 ? 0 : examine(fd, &status);
  FILE* table = setmntent("/proc/self/mounts", "re");
  int error = 0;
  struct mntent entry;
  char line[16384];
  while (table != NULL && getmntent_r(table, &entry, line, sizeof line) != NULL) {
    if (strcmp(entry.mnt_type, "fuse.orderfs") != 0 &&
        strcmp(entry.mnt_type, "fuseblk.orderfs") != 0) {
      continue;
    }
    const int failed = sync_mountpoint(entry.mnt_dir, wanted);
    if (failed != 0) error = failed;
  }
  if (table != NULL) endmntent(table);
  errno = saved;
  return error;
}
