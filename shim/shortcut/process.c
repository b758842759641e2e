#include "shim/shortcut/process.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <time.h>
#include <unistd.h>

#include "shim/next.h"

static _Atomic(pid_t*) own_id; /* in a page that the kernel wipes for any child */
static atomic_bool alone_since_fork;
static _Atomic uintptr_t mappings_begin = UINTPTR_MAX, mappings_end;

void begin_process(void) {
  pid_t* page = own_id;
  alone_since_fork = page != NULL;
  if (page == NULL) {
    page = NEXT(mmap64)(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                        0);
    if (page == MAP_FAILED || madvise(page, sizeof *page, MADV_WIPEONFORK) != 0) return;
  }
  *page = getpid();
  own_id = page;
}

bool has_begun(void) {
  const pid_t* id = own_id;
  return id != NULL && *id != 0;
}

bool owns_its_memory(void) { return has_begun() && *own_id == getpid(); }

void note_new_thread(void) { alone_since_fork = false; }

/* The C library's flag stays false in the child of a process that has had threads. */
bool has_one_thread(void) { return __libc_single_threaded || alone_since_fork; }

void note_mapping(const void* start, size_t length) {
  const uintptr_t begin = (uintptr_t)start;
  const uintptr_t end = begin + length;
  uintptr_t known = mappings_begin;
  while (begin < known && !atomic_compare_exchange_weak(&mappings_begin, &known, begin)) {
  }
  known = mappings_end;
  while (end > known && !atomic_compare_exchange_weak(&mappings_end, &known, end)) {
  }
}

bool may_be_mapped(const struct iovec* part) {
  const uintptr_t begin = (uintptr_t)part->iov_base;
  return begin < mappings_end && begin + part->iov_len > mappings_begin;
}

uint64_t monotonic_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
