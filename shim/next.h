/* How the shim exports a function, and how it reaches the one that it stands in front of. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <sys/types.h>

_Static_assert(sizeof(off_t) == sizeof(off64_t), "one function serves both spellings of a call");

#define EXPORTED __attribute__((visibility("default")))
#define SAME_AS(name) __attribute__((alias(#name)))

/* clang-format off */
#define EACH_NEXT(X) \
  X(fsync) X(fdatasync) X(syncfs) X(sync) X(sync_file_range) X(posix_fadvise64) X(readahead) \
  X(lseek64) X(read) X(write) X(readv) X(writev) X(pread64) X(pwrite64) X(preadv64) X(pwritev64) \
  X(preadv64v2) X(pwritev64v2) X(close) X(dup2) X(dup3) X(fcntl64) X(fdopen) X(mmap64) X(mremap) \
  X(pthread_create) X(thrd_create) X(close_range) X(closefrom) X(fclose) X(freopen64)
/* clang-format on */

#define NUMBER_OF_NEXT(name) NEXT_##name,
enum next { EACH_NEXT(NUMBER_OF_NEXT) NEXT_COUNT };

extern _Atomic(void*) next_functions[NEXT_COUNT];
void* look_up_next(enum next which);

/* Another library's constructor may call us before ours has looked them all up. */
static inline void* next_function(enum next which) {
  void* function = atomic_load_explicit(&next_functions[which], memory_order_relaxed);
  return function != NULL ? function : look_up_next(which);
}

#define NEXT(name) ((__typeof__(name)*)next_function(NEXT_##name))
