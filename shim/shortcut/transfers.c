/* The C library's reads and writes. Each tries the short cut, and otherwise is the real call. */
#include <unistd.h>

#include "shim/next.h"
#include "shim/shortcut/calls.h"

static ssize_t short_at(int fd, enum use use, const struct iovec* parts, int count, off64_t at) {
  return at < 0 ? DECLINED : short_transfer(fd, use, parts, count, at);
}

#define ONE_PART(buffer, size) &(struct iovec){(void*)(buffer), size}, 1
#define PARTS int fd, const struct iovec *parts, int count
/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define TRANSFER(name, parameters, arguments, attempt)         \
  EXPORTED ssize_t name parameters {                           \
    const ssize_t result = attempt;                            \
    return result != DECLINED ? result : NEXT(name) arguments; \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

TRANSFER(read, (int fd, void* to, size_t size), (fd, to, size),
         short_transfer(fd, READING, ONE_PART(to, size), AT_POSITION))
TRANSFER(write, (int fd, const void* from, size_t size), (fd, from, size),
         short_transfer(fd, WRITING, ONE_PART(from, size), AT_POSITION))
TRANSFER(readv, (PARTS), (fd, parts, count), short_transfer(fd, READING, parts, count, AT_POSITION))
TRANSFER(writev, (PARTS), (fd, parts, count),
         short_transfer(fd, WRITING, parts, count, AT_POSITION))
TRANSFER(pread64, (int fd, void* to, size_t size, off64_t at), (fd, to, size, at),
         short_at(fd, READING, ONE_PART(to, size), at))
TRANSFER(pwrite64, (int fd, const void* from, size_t size, off64_t at), (fd, from, size, at),
         short_at(fd, WRITING, ONE_PART(from, size), at))
TRANSFER(preadv64, (PARTS, off64_t at), (fd, parts, count, at),
         short_at(fd, READING, parts, count, at))
TRANSFER(pwritev64, (PARTS, off64_t at), (fd, parts, count, at),
         short_at(fd, WRITING, parts, count, at))
TRANSFER(preadv64v2, (PARTS, off64_t at, int flags), (fd, parts, count, at, flags),
         flags == 0 ? short_at(fd, READING, parts, count, at) : DECLINED)
TRANSFER(pwritev64v2, (PARTS, off64_t at, int flags), (fd, parts, count, at, flags),
         flags == 0 ? short_at(fd, WRITING, parts, count, at) : DECLINED)

EXPORTED ssize_t pread(int, void*, size_t, off_t) SAME_AS(pread64);
EXPORTED ssize_t pwrite(int, const void*, size_t, off_t) SAME_AS(pwrite64);
EXPORTED ssize_t preadv(int, const struct iovec*, int, off_t) SAME_AS(preadv64);
EXPORTED ssize_t pwritev(int, const struct iovec*, int, off_t) SAME_AS(pwritev64);
EXPORTED ssize_t preadv2(int, const struct iovec*, int, off_t, int) SAME_AS(preadv64v2);
EXPORTED ssize_t pwritev2(int, const struct iovec*, int, off_t, int) SAME_AS(pwritev64v2);

/* NOLINTBEGIN(*-reserved-identifier): what _FORTIFY_SOURCE makes of a read */
_Noreturn void __chk_fail(void);

EXPORTED ssize_t __read_chk(int fd, void* to, size_t size, size_t room) {
  if (size > room) __chk_fail();
  return read(fd, to, size);
}

EXPORTED ssize_t __pread64_chk(int fd, void* to, size_t size, off64_t at, size_t room) {
  if (size > room) __chk_fail();
  return pread64(fd, to, size, at);
}

EXPORTED ssize_t __pread_chk(int, void*, size_t, off_t, size_t) SAME_AS(__pread64_chk);
/* NOLINTEND(*-reserved-identifier) */
