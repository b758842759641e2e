/* Sleeps, timers, signals, semaphores and children. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/clock/probe/probe.h"

static void sleeps(void) {
  const time_t date = time(NULL);
  sleep(3600);
  say("sleep");
  usleep(7);
  say("usleep");
  poll(NULL, 0, 20);
  say("poll");
  select(0, NULL, NULL, NULL, &(struct timeval){1, 300});
  say("select");
  clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &(struct timespec){date + 7200, 0}, NULL);
  say("until");
  struct timeval now;
  gettimeofday(&now, NULL);
  check(now.tv_sec == date + 7200 && now.tv_usec == 0, "gettimeofday");
}

static void spin(void) {
  for (const time_t end = time(NULL) + 1; time(NULL) < end;) continue;
  say("spun");
}

static void timers(void) {
  on_signal(SIGALRM, 0);
  alarm(100);
  check(alarm(30) == 100, "alarm");
  check(sleep(50) == 20, "sleep");
  setitimer(ITIMER_REAL, &(struct itimerval){{2, 0}, {0, 500}}, NULL);
  pause();
  pause();
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  sleep(10);
  say("quiet");
}

static void signal_parent(void) {
  kill(getppid(), SIGUSR1);
  usleep(5);
  say("sender");
  kill(getppid(), SIGUSR2);
  sleep(1000);
}

static void signals(void) {
  sigset_t second;
  sigemptyset(&second);
  sigaddset(&second, SIGUSR2);
  sigprocmask(SIG_BLOCK, &second, NULL);
  on_signal(SIGUSR1, SA_RESTART);
  fork_after(60, signal_parent);
  check(poll(NULL, 0, -1) == -1 && errno == EINTR, "poll");
  check(sigwaitinfo(&second, NULL) == SIGUSR2, "sigwait");
  say("taken");
}

static sem_t* semaphore;

static void post_and_linger(void) {
  sem_post(semaphore);
  sleep(1000);
}

static void semaphores(void) {
  semaphore = mmap(NULL, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  sem_init(semaphore, 1, 0);
  fork_after(60, post_and_linger);
  check(sem_timedwait(semaphore, &(struct timespec){time(NULL) + 10, 0}) == -1, "sem_timedwait");
  say("timeout");
  check(sem_wait(semaphore) == 0, "sem_wait");
  say("posted");
}

static void end_as_told(void) {
  if (word_is("_exit")) _exit(0);
  if (word_is("crash")) raise(SIGKILL);
  if (word_is("exec")) execv("/proc/self/exe", (char*[]){"probe", "nap", NULL});
}

static void nap(void) { sleep(5); }

static void child_ends(void) {
  check(waitpid(fork_after(60, end_as_told), NULL, 0) > 0, "waitpid");
  say("reaped");
}

static void child_killed(void) {
  const pid_t child = fork_after(1000, nap);
  sleep(60);
  kill(child, word_is("KILL") ? SIGKILL : SIGTERM);
  int status = 0;
  check(waitpid(child, &status, 0) == child && WIFSIGNALED(status), "waitpid");
  say("reaped");
}

static void shell(void) {
  check(system(word) == 0, "system");
  say("shell");
}

static void random_bytes(void) {
  unsigned long long bytes = 0;
  check(read(open("/dev/urandom", O_RDONLY), &bytes, sizeof bytes) == sizeof bytes, "read");
  printf("%llx\n", bytes);
}

const struct scene process_scenes[] = {{"sleeps", sleeps},
                                       {"spin", spin},
                                       {"timers", timers},
                                       {"signals", signals},
                                       {"semaphores", semaphores},
                                       {"nap", nap},
                                       {"child-ends", child_ends},
                                       {"child-killed", child_killed},
                                       {"shell", shell},
                                       {"random", random_bytes},
                                       {0}};
