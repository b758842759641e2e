/* The C library's reads and writes. Each tries the short cut, and otherwise is the real call. */
#include <unistd.h>

#include "shim/next.h"
#include "shim/shortcut/calls.h"

static ssize_t short_at(int fd, enum use use, const struct iovec* parts, int count, off64_t at) {
  return at < 0 ? DECLINED : short_transfer(fd, use, parts, count, at);
}

#define ONE_PART(buffer, size) &(struct iovec){(void*)(buffer), size}, 1
#define OR_ELSE(attempt, real)            \
  ({                                      \
    const ssize_t result = attempt;       \
    result != DECLINED ? result : (real); \
  })

EXPORTED ssize_t read(int fd, void* to, size_t size) {
  return OR_ELSE(short_transfer(fd, READING, ONE_PART(to, size), AT_POSITION),
                 NEXT(read)(fd, to, size));
}

EXPORTED ssize_t write(int fd, const void* from, size_t size) {
  return OR_ELSE(short_transfer(fd, WRITING, ONE_PART(from, size), AT_POSITION),
                 NEXT(write)(fd, from, size));
}

EXPORTED ssize_t readv(int fd, const struct iovec* parts, int count) {
  return OR_ELSE(short_transfer(fd, READING, parts, count, AT_POSITION),
                 NEXT(readv)(fd, parts, count));
}

EXPORTED ssize_t writev(int fd, const struct iovec* parts, int count) {
  return OR_ELSE(short_transfer(fd, WRITING, parts, count, AT_POSITION),
                 NEXT(writev)(fd, parts, count));
}

EXPORTED ssize_t pread64(int fd, void* to, size_t size, off64_t at) {
  return OR_ELSE(short_at(fd, READING, ONE_PART(to, size), at), NEXT(pread64)(fd, to, size, at));
}

EXPORTED ssize_t pwrite64(int fd, const void* from, size_t size, off64_t at) {
  return OR_ELSE(short_at(fd, WRITING, ONE_PART(from, size), at),
                 NEXT(pwrite64)(fd, from, size, at));
}

EXPORTED ssize_t preadv64(int fd, const struct iovec* parts, int count, off64_t at) {
  return OR_ELSE(short_at(fd, READING, parts, count, at), NEXT(preadv64)(fd, parts, count, at));
}

EXPORTED ssize_t pwritev64(int fd, const struct iovec* parts, int count, off64_t at) {
  return OR_ELSE(short_at(fd, WRITING, parts, count, at), NEXT(pwritev64)(fd, parts, count, at));
}

EXPORTED ssize_t preadv64v2(int fd, const struct iovec* parts, int count, off64_t at, int flags) {
  return OR_ELSE(flags == 0 ? short_at(fd, READING, parts, count, at) : DECLINED,
                 NEXT(preadv64v2)(fd, parts, count, at, flags));
}

EXPORTED ssize_t pwritev64v2(int fd, const struct iovec* parts, int count, off64_t at, int flags) {
  return OR_ELSE(flags == 0 ? short_at(fd, WRITING, parts, count, at) : DECLINED,
                 NEXT(pwritev64v2)(fd, parts, count, at, flags));
}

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
