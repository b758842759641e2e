/* How a wrapper is exported, and how it reaches the function that it stands in front of. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

#define WRAPPER __attribute__((visibility("default")))
#define SAME_AS(name) __attribute__((alias(#name)))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

/* Another library's constructor may call us before ours has run, so symbols resolve on use. */
#define REAL(name)                                            \
  ({                                                          \
    static void* symbol;                                      \
    void* found = __atomic_load_n(&symbol, __ATOMIC_RELAXED); \
    if (found == NULL) {                                      \
      found = dlsym(RTLD_NEXT, #name);                        \
      __atomic_store_n(&symbol, found, __ATOMIC_RELAXED);     \
    }                                                         \
    (__typeof__(name)*)found;                                 \
  })

/* When the block that starts with this ends, errno is what it was. */
#define KEEP_ERRNO const int kept_errno __attribute__((cleanup(restore_errno), unused)) = errno
static inline void restore_errno(const int* kept) { errno = *kept; }

static inline int fail_with(int error) {
  errno = error;
  return -1;
}
