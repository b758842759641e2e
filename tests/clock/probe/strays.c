/* What the clock cannot follow. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tests/clock/probe/probe.h"

/* The clock's library stands in front of syscall, but knows none of these. */
static void raw_poll(long nanoseconds) {
  syscall(SYS_ppoll, NULL, 0,
          &(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL, 0);
}

static void raw_sleep(void) { raw_poll(100000000000); }

static void short_raw_sleeps(void) {
  for (;;) {
    raw_poll(5000000);
    usleep(1000);
  }
}

static void open_fifo(void) {
  check(mkfifo(word, 0600) == 0, "mkfifo");
  open(word, O_RDONLY);
}

static int sockets[2];

static void raw_write(void) {
  syscall(SYS_sendto, sockets[1], "x", 1, 0, NULL, 0);
  sleep(1000);
}

static void unseen_waker(void) {
  socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
  fork_after(1, raw_write);
  poll(&(struct pollfd){sockets[0], POLLIN, 0}, 1, -1);
}

static void never_called(union sigval unused) { (void)unused; }

static void kernel_timer(void) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = never_called};
  timer_create(CLOCK_MONOTONIC, &event, &(timer_t){0});
}

static void endless_loop(void) {
  for (volatile bool going = true; going;) continue;
}

const struct scene stray_scenes[] = {{"raw-sleep", raw_sleep},
                                     {"short-raw-sleeps", short_raw_sleeps},
                                     {"fifo", open_fifo},
                                     {"unseen-waker", unseen_waker},
                                     {"kernel-timer", kernel_timer},
                                     {"endless-loop", endless_loop},
                                     {0}};
