/*
 * The preload shim. FUSE drops some calls (hints, and on many mounts syncfs and sync) and serves
 * others under the inode lock (fsync, a seek to the end), where a modelled wait would hold up the
 * file's other users. The shim sends these to the daemon by ioctl. Writes are synchronous, so a
 * call keeps its place among them. On any other filesystem it makes the real call.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "shim/mount.h"
#include "shim/next.h"
#include "shim/shortcut/calls.h"

_Atomic(void*) next_functions[NEXT_COUNT];

void* look_up_next(enum next which) {
#define NAME_OF_NEXT(name) #name,
  static const char* const names[] = {EACH_NEXT(NAME_OF_NEXT)};
  void* function = dlsym(RTLD_NEXT, names[which]);
  next_functions[which] = function;
  return function;
}

/* A signal handler may call them, and may not call dlsym. */
__attribute__((constructor)) static void look_up_all(void) {
  for (int which = 0; which < NEXT_COUNT; ++which) next_function(which);
}

static int as_system_call(int error) {
  if (error <= 0) return 0;
  errno = error;
  return -1;
}

static int sync_file(int fd, uint32_t kind, int (*real)(int)) {
  int error = short_sync(fd, kind == ORDERFS_CALL_FDATASYNC);
  if (error != NOT_ANSWERED) return as_system_call(error);
  if (!on_mount(fd)) return real(fd);
  error = hand_over_mapped_pages(fd);
  if (error == 0) error = ask(fd, kind, 0, 0, 0);
  return error == NOT_ANSWERED ? real(fd) : as_system_call(error);
}

EXPORTED int fsync(int fd) { return sync_file(fd, ORDERFS_CALL_FSYNC, NEXT(fsync)); }

EXPORTED int fdatasync(int fd) { return sync_file(fd, ORDERFS_CALL_FDATASYNC, NEXT(fdatasync)); }

/* The real call comes first: it checks the arguments, and writes back the kernel's own pages. */

EXPORTED int syncfs(int fd) {
  const int result = NEXT(syncfs)(fd);
  if (result != 0) return result;
  /* A pipe or a device can be named in the mount too, but its ioctls go elsewhere. */
  if (!on_mount(fd)) return as_system_call(sync_mounts(fd));
  return as_system_call(ask(fd, ORDERFS_CALL_SYNCFS, 0, 0, ORDERFS_AFTER_SYSTEM_CALL));
}

EXPORTED void sync(void) {
  NEXT(sync)();
  sync_mounts(-1);
}

EXPORTED int sync_file_range(int fd, off64_t offset, off64_t length, unsigned flags) {
  const int result = NEXT(sync_file_range)(fd, offset, length, flags);
  if (result != 0 || !on_mount(fd)) return result;
  return as_system_call(ask(fd, ORDERFS_CALL_SYNC_FILE_RANGE, offset, length, flags));
}

/*
 * A prefetch goes to the daemon alone. The real call would have the kernel read the range through
 * the mount, and those reads would be recorded as the application's.
 */
static int prefetch(int fd, off64_t offset, off64_t length) {
  if (!on_mount(fd)) return NOT_ANSWERED;
  return ask(fd, ORDERFS_CALL_FADVISE, offset, length, POSIX_FADV_WILLNEED);
}

EXPORTED int posix_fadvise64(int fd, off64_t offset, off64_t length, int advice) {
  if (advice == POSIX_FADV_WILLNEED) {
    const int error = prefetch(fd, offset, length);
    return error == NOT_ANSWERED ? NEXT(posix_fadvise64)(fd, offset, length, advice) : error;
  }
  const int result = NEXT(posix_fadvise64)(fd, offset, length, advice);
  if (result != 0 || !on_mount(fd)) return result;
  const int error = ask(fd, ORDERFS_CALL_FADVISE, offset, length, advice);
  return error == NOT_ANSWERED ? 0 : error;
}

EXPORTED int posix_fadvise(int fd, off_t offset, off_t length, int advice) SAME_AS(posix_fadvise64);

EXPORTED ssize_t readahead(int fd, off64_t offset, size_t length) {
  const bool readable = (fcntl(fd, F_GETFL) & O_ACCMODE) != O_WRONLY;
  const int error = readable ? prefetch(fd, offset, (off64_t)length) : NOT_ANSWERED;
  return error == NOT_ANSWERED ? NEXT(readahead)(fd, offset, length) : as_system_call(error);
}

/* On ext4 a seek to the end waits for no writer. On FUSE only a seek to a given place does not. */
EXPORTED off64_t lseek64(int fd, off64_t offset, int whence) {
  off64_t size = 0;
  off64_t place = 0;
  if (whence == SEEK_END && size_on_mount(fd, &size) &&
      !__builtin_add_overflow(size, offset, &place)) {
    return NEXT(lseek64)(fd, place, SEEK_SET);
  }
  return NEXT(lseek64)(fd, offset, whence);
}

EXPORTED off_t lseek(int fd, off_t offset, int whence) SAME_AS(lseek64);
