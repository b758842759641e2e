/* flock, and the record locks of fcntl. Whatever may release one wakes all who wait for any. */
#include <fcntl.h>
#include <stdarg.h>
#include <sys/file.h>

#include "clock/preload/descriptors.h"
#include "clock/preload/wait.h"

struct file_lock {
  int fd;
  int command;         /* that does not wait */
  struct flock* range; /* NULL for flock */
  int result;
};

static bool try_file_lock(void* subject) {
  struct file_lock* lock = subject;
  lock->result = lock->range == NULL ? REAL(flock)(lock->fd, lock->command)
                                     : REAL(fcntl)(lock->fd, lock->command, lock->range);
  return lock->result == 0 || (errno != EAGAIN && errno != EACCES);
}

static void watch_file_locks(void* unused) {
  (void)unused;
  watch_channel(FILE_LOCKS);
}

static int change_lock(struct file_lock lock, bool waits) {
  KEEP_BATON;
  const int error = await(&(struct wait){.call = "flock",
                                         .attempt = try_file_lock,
                                         .watch = watch_file_locks,
                                         .subject = &lock,
                                         .deadline = waits ? CLOCK_NEVER : 0,
                                         .interruption = UNLESS_RESTARTING});
  wake_channel(FILE_LOCKS);
  return error == 0 ? lock.result : fail_with(error == ETIMEDOUT ? EAGAIN : error);
}

WRAPPER int flock(int fd, int operation) {
  if (!on_clock()) return REAL(flock)(fd, operation);
  return change_lock((struct file_lock){fd, operation | LOCK_NB}, !(operation & LOCK_NB));
}

WRAPPER int fcntl(int fd, int command, ...) {
  va_list list;
  va_start(list, command);
  void* argument = va_arg(list, void*);
  va_end(list);
  if (command == F_SETFL) forget_blocking(fd);
  const bool waits = command == F_SETLKW || command == F_OFD_SETLKW;
  const int at_once = !waits ? command : command == F_SETLKW ? F_SETLK : F_OFD_SETLK;
  if ((at_once != F_SETLK && at_once != F_OFD_SETLK) || argument == NULL || !on_clock()) {
    return REAL(fcntl)(fd, command, argument);
  }
  return change_lock((struct file_lock){fd, at_once, argument}, waits);
}

WRAPPER int fcntl64(int fd, int command, ...) SAME_AS(fcntl);
