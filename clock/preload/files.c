/*
 * Calls on files. FUSE holds kernel locks across a request, and a second caller that blocked on
 * one would take the baton with it. So the daemon answers at once a call that the model delays,
 * and the caller waits here, before the call returns, until the daemon has really finished it. A
 * sync still returns only after its bytes have landed.
 */
#include <fcntl.h>
#include <unistd.h>

#include "clock/preload/cpu.h"
#include "clock/preload/descriptors.h"
#include "clock/preload/participant.h"

/* Returns the errno of a call that failed after its early answer, or 0. */
static int await_answers(void) {
  if (CLOCK_LOAD(self->unanswered) != 0) {
    KEEP_ERRNO;
    sigset_t mask;
    block_signals(&mask);
    while (CLOCK_LOAD(self->unanswered) != 0) {
      yield_until(CLOCK_NEVER, false);
      /* The daemon's death releases the clock. */
      if (baton_running(page) || !baton_process_ended(page->daemon, 0)) continue;
      self->unanswered = 0;
      self->error = EIO;
    }
    CLOCK_STORE(self->in_file_call, false); /* a handler may not return */
    set_signal_mask(&mask);
  }
  return __atomic_exchange_n(&self->error, 0, __ATOMIC_ACQ_REL);
}

void serve_late_wait(void) {
  KEEP_BATON;
  ++page->late_waits;
  cpu_pause();
  CLOCK_STORE(self->in_file_call, true);
  if (await_answers() != 0) give_up("could not be told of a failed call:", "it was not wrapped");
  CLOCK_STORE(self->in_file_call, false);
  cpu_resume();
}

/* False inside another file call, as when the shim implements one by another. */
static bool begin_file_call(bool reads) {
  if (!on_clock() || self->in_file_call) return false;
  if (reads) cpu_pay();
  cpu_enter_file_call();
  CLOCK_STORE(self->in_file_call, true);
  return true;
}

static int end_file_call(void) {
  cpu_leave_file_call();
  const int error = await_answers();
  CLOCK_STORE(self->in_file_call, false);
  cpu_resume();
  return error;
}

enum { OTHER, READING };

/* The result of a call that returns -1 and sets errno. */
#define FILE_CALL(kind, call)                                  \
  ({                                                           \
    const bool outermost = begin_file_call((kind) == READING); \
    const __typeof__(call) result = call;                      \
    const int error = outermost ? end_file_call() : 0;         \
    error == 0 ? result : fail_with(error);                    \
  })

WRAPPER ssize_t read(int fd, void* buffer, size_t size) {
  const struct descriptor descriptor = describe(fd);
  if (descriptor.kind == DEV_URANDOM && fill_from_seed(buffer, size)) return (ssize_t)size;
  if (descriptor.kind == A_FILE || !on_clock())
    return FILE_CALL(READING, REAL(read)(fd, buffer, size));
  return read_stream(fd, &descriptor, &(struct iovec){buffer, size}, 1);
}

WRAPPER ssize_t readv(int fd, const struct iovec* parts, int count) {
  const struct descriptor descriptor = describe(fd);
  if (descriptor.kind == A_FILE || !on_clock())
    return FILE_CALL(READING, REAL(readv)(fd, parts, count));
  return read_stream(fd, &descriptor, parts, count);
}

WRAPPER ssize_t write(int fd, const void* buffer, size_t size) {
  const struct descriptor descriptor = describe(fd);
  if (descriptor.kind == A_FILE || !on_clock())
    return FILE_CALL(OTHER, REAL(write)(fd, buffer, size));
  return write_stream(fd, &descriptor, &(struct iovec){(void*)buffer, size}, 1);
}

WRAPPER ssize_t writev(int fd, const struct iovec* parts, int count) {
  const struct descriptor descriptor = describe(fd);
  if (descriptor.kind == A_FILE || !on_clock())
    return FILE_CALL(OTHER, REAL(writev)(fd, parts, count));
  return write_stream(fd, &descriptor, parts, count);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define WRAP(kind, type, name, parameters, arguments) \
  WRAPPER type name parameters { return FILE_CALL(kind, REAL(name) arguments); }
#define WRAP_WITH_64(kind, name, name64, parameters, arguments) \
  WRAP(kind, ssize_t, name, parameters, arguments)              \
  WRAP(kind, ssize_t, name64, parameters, arguments)
/* NOLINTEND(bugprone-macro-parentheses) */
#define PARTS_AT int fd, const struct iovec *parts, int count, off_t at

WRAP_WITH_64(READING, pread, pread64, (int fd, void* to, size_t size, off_t at), (fd, to, size, at))
WRAP_WITH_64(OTHER, pwrite, pwrite64, (int fd, const void* from, size_t size, off_t at),
             (fd, from, size, at))
WRAP_WITH_64(READING, preadv, preadv64, (PARTS_AT), (fd, parts, count, at))
WRAP_WITH_64(OTHER, pwritev, pwritev64, (PARTS_AT), (fd, parts, count, at))
WRAP_WITH_64(READING, preadv2, preadv64v2, (PARTS_AT, int flags), (fd, parts, count, at, flags))
WRAP_WITH_64(OTHER, pwritev2, pwritev64v2, (PARTS_AT, int flags), (fd, parts, count, at, flags))
WRAP(OTHER, int, fsync, (int fd), (fd))
WRAP(OTHER, int, fdatasync, (int fd), (fd))
WRAP(OTHER, int, syncfs, (int fd), (fd))
WRAP(OTHER, int, sync_file_range, (int fd, off64_t at, off64_t size, unsigned flags),
     (fd, at, size, flags))

WRAPPER int posix_fadvise64(int fd, off64_t at, off64_t size, int advice) {
  const bool outermost = begin_file_call(false);
  const int result = REAL(posix_fadvise64)(fd, at, size, advice);
  const int error = outermost ? end_file_call() : 0;
  return error == 0 ? result : error;
}

WRAPPER int posix_fadvise(int, off_t, off_t, int) SAME_AS(posix_fadvise64);
