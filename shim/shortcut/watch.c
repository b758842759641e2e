/* The calls that change what the short cut knows of a process: its descriptors, memory and threads.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "clock/page.h"
#include "shim/mount.h"
#include "shim/next.h"
#include "shim/shortcut/calls.h"
#include "shim/shortcut/leases.h"
#include "shim/shortcut/process.h"
#include "shim/shortcut/ring.h"

static void begin_child(void) {
  if (is_inside_short_cut()) return replace_rings_by_blanks();
  const int saved = errno;
  forget_rings();
  forget_leases();
  unlock_boards();
  begin_process();
  errno = saved;
}

/* On a virtual clock every call has to reach the daemon, which sets the time. */
__attribute__((constructor)) static void begin_program(void) {
  const int saved = errno;
  if (getenv(ORDERFS_CLOCK_VARIABLE) == NULL && pthread_atfork(NULL, NULL, begin_child) == 0) {
    prepare_rings();
    begin_process();
  }
  errno = saved;
}

static void give_up_number(int fd) {
  if (fd < 0 || !has_begun()) return;
  doubt_leases();
  if (fd >= MOST_DESCRIPTORS) return;
  const int saved = errno;
  retire_lease(fd);
  forget_sightings(fd);
  errno = saved;
}

EXPORTED int close(int fd) {
  give_up_number(fd);
  return NEXT(close)(fd);
}

EXPORTED int dup2(int from, int to) {
  give_up_number(to);
  return NEXT(dup2)(from, to);
}

EXPORTED int dup3(int from, int to, int flags) {
  give_up_number(to);
  return NEXT(dup3)(from, to, flags);
}

static void give_up_numbers(unsigned first, unsigned last) {
  for (unsigned fd = first; fd <= last && fd < (unsigned)end_of_leases(); ++fd) {
    give_up_number((int)fd);
  }
}

EXPORTED int close_range(unsigned first, unsigned last, int flags) {
  give_up_numbers(first, last);
  return NEXT(close_range)(first, last, flags);
}

EXPORTED void closefrom(int first) {
  give_up_numbers(first > 0 ? first : 0, ~0U);
  NEXT(closefrom)(first);
}

static void give_up_stream(FILE* stream) {
  const int saved = errno;
  give_up_number(fileno(stream));
  errno = saved;
}

EXPORTED int fclose(FILE* stream) {
  give_up_stream(stream);
  return NEXT(fclose)(stream);
}

EXPORTED FILE* freopen64(const char* restrict path, const char* restrict mode,
                         FILE* restrict stream) {
  give_up_stream(stream);
  return NEXT(freopen64)(path, mode, stream);
}

EXPORTED FILE* freopen(const char* restrict, const char* restrict, FILE* restrict)
    SAME_AS(freopen64);

/* Other processes may share the description, and have leases for its old flags. */
static void note_new_flags(int fd) {
  if (!has_begun()) return;
  const int saved = errno;
  struct statx status;
  const uint64_t device = examine(fd, &status);
  if (may_be_on_mount(device, &status) && on_mount(fd)) {
    take_step(fd, &(struct orderfs_short_cut){.step = ORDERFS_STEP_END});
  }
  errno = saved;
}

/* Like the C library, it takes any argument for a pointer. */
EXPORTED int fcntl64(int fd, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  const int result = NEXT(fcntl64)(fd, command, argument);
  if (command == F_SETFL && result == 0) note_new_flags(fd);
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) doubt_leases();
  return result;
}

EXPORTED int fcntl(int, int, ...) SAME_AS(fcntl64);

EXPORTED FILE* fdopen(int fd, const char* mode) {
  FILE* stream = NEXT(fdopen)(fd, mode);
  if (stream != NULL && mode[0] == 'a') note_new_flags(fd);
  return stream;
}

/* An allocator may call this while the real one is being looked up. */
EXPORTED void* mmap64(void* wanted, size_t size, int protection, int flags, int fd, off64_t at) {
  void* start = next_functions[NEXT_mmap64] != NULL
                    ? NEXT(mmap64)(wanted, size, protection, flags, fd, at)
                    : (void*)syscall(SYS_mmap, wanted, size, protection, flags, fd, at);
  if (start != MAP_FAILED && (flags & MAP_ANONYMOUS) == 0 && has_begun() && on_mount(fd)) {
    note_mapping(start, size);
  }
  return start;
}

EXPORTED void* mmap(void*, size_t, int, int, int, off_t) SAME_AS(mmap64);

EXPORTED void* mremap(void* old, size_t old_size, size_t size, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  void* wanted = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(arguments, void*) : NULL;
  va_end(arguments);
  void* start = next_functions[NEXT_mremap] != NULL
                    ? NEXT(mremap)(old, old_size, size, flags, wanted)
                    : (void*)syscall(SYS_mremap, old, old_size, size, flags, wanted);
  if (start != MAP_FAILED && may_be_mapped(&(struct iovec){old, 1})) note_mapping(start, size);
  return start;
}

EXPORTED int pthread_create(pthread_t* restrict thread, const pthread_attr_t* restrict attributes,
                            void* (*body)(void*), void* restrict argument) {
  note_new_thread();
  return NEXT(pthread_create)(thread, attributes, body, argument);
}

EXPORTED int thrd_create(thrd_t* thread, thrd_start_t body, void* argument) {
  note_new_thread();
  return NEXT(thrd_create)(thread, body, argument);
}
