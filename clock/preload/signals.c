/*
 * A signal is sent for real, and stays pending while its target sleeps; the sender only has to make
 * the target runnable.
 */
#include <pthread.h>
#include <unistd.h>

#include "clock/preload/cpu.h"
#include "clock/preload/wait.h"

/* It comes first: a signal to oneself runs its handler inside the call, and that may not return. */
static void announce_signal(pid_t process, int number) {
  if (!on_clock()) return;
  if (number == 0) {
    cpu_poll(CALL_COST);
    return;
  }
  cpu_pay();
  baton_signal(page, process > 0 ? process : 0, number);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define WRAP_SENDER(name, parameters, arguments, process) \
  WRAPPER int name parameters {                           \
    KEEP_BATON;                                           \
    announce_signal(process, number);                     \
    return REAL(name) arguments;                          \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP_SENDER(kill, (pid_t to, int number), (to, number), to)
WRAP_SENDER(sigqueue, (pid_t to, int number, const union sigval value), (to, number, value), to)
WRAP_SENDER(pthread_kill, (pthread_t thread, int number), (thread, number), getpid())
WRAP_SENDER(tgkill, (pid_t to, pid_t thread, int number), (to, thread, number), to)

WRAPPER int killpg(pid_t group, int number) {
  return group < 0 ? fail_with(EINVAL) : kill(-group, number);
}

/* A signalfd may be waiting for it. */
WRAPPER int raise(int number) { return tgkill(getpid(), gettid(), number); }

static bool never_ready(void* unused) {
  (void)unused;
  return false;
}

WRAPPER int sigsuspend(const sigset_t* mask) {
  if (!on_clock()) return REAL(sigsuspend)(mask);
  return fail_with(await(&(struct wait){.call = "sigsuspend",
                                        .attempt = never_ready,
                                        .deadline = CLOCK_NEVER,
                                        .interruption = BY_ANY_HANDLER,
                                        .mask = mask}));
}

WRAPPER int pause(void) {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  return sigsuspend(&mask);
}

struct signal_wait {
  const sigset_t* set;
  siginfo_t* details;
  int result;
};

static bool take_signal(void* subject) {
  struct signal_wait* wait = subject;
  wait->result = REAL(sigtimedwait)(wait->set, wait->details, &(struct timespec){0, 0});
  return wait->result >= 0 || errno != EAGAIN;
}

WRAPPER int sigtimedwait(const sigset_t* restrict set, siginfo_t* restrict details,
                         const struct timespec* restrict timeout) {
  if (!on_clock() || !is_valid_time(timeout)) return REAL(sigtimedwait)(set, details, timeout);
  struct signal_wait subject = {set, details, 0};
  const int error = await(&(struct wait){.call = "sigwait",
                                         .attempt = take_signal,
                                         .subject = &subject,
                                         .deadline = deadline_after(timeout),
                                         .interruption = BY_ANY_HANDLER});
  return error == 0 ? subject.result : fail_with(error == ETIMEDOUT ? EAGAIN : error);
}

WRAPPER int sigwaitinfo(const sigset_t* restrict set, siginfo_t* restrict details) {
  return sigtimedwait(set, details, NULL);
}

WRAPPER int sigwait(const sigset_t* restrict set, int* restrict number) {
  do {
    *number = sigtimedwait(set, NULL, NULL);
  } while (*number < 0 && errno == EINTR);
  return *number < 0 ? errno : 0;
}
