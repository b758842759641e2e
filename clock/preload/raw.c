/* syscall(2), by which the libraries of C++ and Rust reach futexes, and others the time. */
#include <sched.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "clock/preload/participant.h"
#include "clock/preload/wait.h"

union argument {
  long number;
  void* pointer;
};

WRAPPER long syscall(long number, ...) {
  union argument given[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; ++i) given[i].number = va_arg(list, long);
  va_end(list);
  const int first = (int)given[0].number;
  /* An allocator may call before the library can join. */
  switch (self == NULL ? -1 : number) {
    case SYS_futex:
      return futex_on_clock(given[0].pointer, (int)given[1].number, given[2].number,
                            given[3].pointer);
    case SYS_clock_gettime:
      return clock_gettime(first, given[1].pointer);
    case SYS_gettimeofday:
      return gettimeofday(given[0].pointer, given[1].pointer);
    case SYS_nanosleep:
      return nanosleep(given[0].pointer, given[1].pointer);
    case SYS_clock_nanosleep:
      errno = clock_nanosleep(first, (int)given[1].number, given[2].pointer, given[3].pointer);
      return errno == 0 ? 0 : -1;
    case SYS_sched_yield:
      return sched_yield();
    case SYS_tgkill:
      return tgkill(first, (int)given[1].number, (int)given[2].number);
    case SYS_read:
      return read(first, given[1].pointer, given[2].number);
    case SYS_write:
      return write(first, given[1].pointer, given[2].number);
    case SYS_close:
      return close(first);
    default:
      return REAL(syscall)(number, given[0].number, given[1].number, given[2].number,
                           given[3].number, given[4].number, given[5].number);
  }
}
