/*
 * Starting, replacing, ending and awaiting processes. A child gets its slot from its parent. A
 * process that ends keeps the baton, and the host takes it from the corpse.
 */
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock/preload/cpu.h"
#include "clock/preload/timers.h"
#include "clock/preload/wait.h"

WRAPPER pid_t fork(void) {
  if (!on_clock()) return REAL(fork)();
  cpu_pay();
  sigset_t mask;
  block_signals(&mask);
  const uint32_t slot = slot_for_newcomer();
  /* In the child, the handlers of pthread_atfork run before it has the baton. */
  struct clock_slot* own = go_away();
  const pid_t child = REAL(fork)();
  const int error = errno;
  if (child == 0) {
    forget_timers();
    take_slot(slot);
  } else {
    come_back(own);
    if (slot != CLOCK_HOST) page->slots[slot].process = page->slots[slot].thread = child;
    if (slot != CLOCK_HOST && child < 0) baton_remove(page, slot);
  }
  set_signal_mask(&mask);
  errno = error;
  return child;
}

/* The parent of a real vfork would sleep in the kernel, with the baton. */
WRAPPER pid_t vfork(void) { return fork(); }

#define WRAP_SPAWN(name)                                                                          \
  WRAPPER int name(pid_t* result, const char* program, const posix_spawn_file_actions_t* actions, \
                   const posix_spawnattr_t* attributes, char* const words[],                      \
                   char* const environment[]) {                                                   \
    pid_t child = 0;                                                                              \
    const int error = REAL(name)(&child, program, actions, attributes, words, environment);       \
    if (error != 0) return error;                                                                 \
    KEEP_BATON;                                                                                   \
    if (on_clock() && baton_running(page))                                                        \
      baton_admit(page, child, child, self->charged, program);                                    \
    if (result != NULL) *result = child;                                                          \
    return 0;                                                                                     \
  }

WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)

/* The new program has to load the library and say so, or the host will take it for a stranger. */
static void before_exec(const char* program) {
  if (!on_clock()) return;
  cpu_pay();
  snprintf(self->program, sizeof self->program, "%s", program);
  self->thread = self->process;
  CLOCK_STORE(self->joined, false);
  baton_signal(page, 0, 0); /* descriptors are about to close */
}

static int after_failed_exec(int result) {
  if (self == NULL) return result;
  self->thread = gettid();
  CLOCK_STORE(self->joined, true);
  return result;
}

WRAPPER int execve(const char* path, char* const words[], char* const environment[]) {
  KEEP_BATON;
  before_exec(path);
  return after_failed_exec(REAL(execve)(path, words, environment));
}

WRAPPER int execvpe(const char* name, char* const words[], char* const environment[]) {
  KEEP_BATON;
  before_exec(name);
  return after_failed_exec(REAL(execvpe)(name, words, environment));
}

WRAPPER int execv(const char* path, char* const words[]) { return execve(path, words, environ); }

WRAPPER int execvp(const char* name, char* const words[]) { return execvpe(name, words, environ); }

WRAPPER int fexecve(int fd, char* const words[], char* const environment[]) {
  KEEP_BATON;
  before_exec(words[0]);
  return after_failed_exec(REAL(fexecve)(fd, words, environment));
}

#define WRAP_EXEC_OF_LIST(name, exec, environment)                                  \
  WRAPPER int name(const char* program, const char* first, ...) {                   \
    va_list list;                                                                   \
    size_t count = 1;                                                               \
    va_start(list, first);                                                          \
    while (va_arg(list, char*) != NULL) ++count;                                    \
    va_end(list);                                                                   \
    char* words[count + 1];                                                         \
    words[0] = (char*)first;                                                        \
    va_start(list, first);                                                          \
    for (size_t word = 1; word <= count; ++word) words[word] = va_arg(list, char*); \
    const int result = exec(program, words, environment);                           \
    va_end(list);                                                                   \
    return result;                                                                  \
  }

WRAP_EXEC_OF_LIST(execl, execve, environ)
WRAP_EXEC_OF_LIST(execle, execve, va_arg(list, char**))
WRAP_EXEC_OF_LIST(execlp, execvpe, environ)

/* The ring only saves time: the host would notice the death at its next look. */
__attribute__((destructor)) static void announce_exit(void) {
  if (!on_clock()) return;
  cpu_end();
  snprintf(page->last_title, sizeof page->last_title, "%s", program_invocation_name);
  CLOCK_STORE(self->exiting, true);
  baton_ring(page, CLOCK_HOST);
}

WRAPPER void _exit(int status) { /* NOLINT(*-reserved-identifier) */
  announce_exit();
  REAL(_exit)(status);
  __builtin_unreachable();
}

/* A death wakes everybody, so there is no channel to watch. */
static int await_child(bool (*attempt)(void*), void* subject) {
  return await(&(struct wait){.call = "wait",
                              .attempt = attempt,
                              .subject = subject,
                              .deadline = CLOCK_NEVER,
                              .interruption = UNLESS_RESTARTING});
}

struct wait4_call {
  pid_t which;
  int* status;
  int options;
  struct rusage* usage;
  pid_t result;
};

static bool try_wait4(void* subject) {
  struct wait4_call* call = subject;
  call->result = REAL(wait4)(call->which, call->status, call->options | WNOHANG, call->usage);
  return call->result != 0 || (call->options & WNOHANG);
}

WRAPPER pid_t wait4(pid_t which, int* status, int options, struct rusage* usage) {
  if (!on_clock()) return REAL(wait4)(which, status, options, usage);
  if (options & WNOHANG) cpu_poll(LOOK_COST);
  struct wait4_call call = {which, status, options, usage, 0};
  return await_child(try_wait4, &call) == 0 ? call.result : fail_with(EINTR);
}

struct waitid_call {
  idtype_t type;
  id_t which;
  siginfo_t* details;
  int options;
  int result;
};

static bool try_waitid(void* subject) {
  struct waitid_call* call = subject;
  call->result = REAL(waitid)(call->type, call->which, call->details, call->options | WNOHANG);
  return call->result != 0 || call->details->si_pid != 0 || (call->options & WNOHANG);
}

WRAPPER int waitid(idtype_t type, id_t which, siginfo_t* details, int options) {
  if (!on_clock()) return REAL(waitid)(type, which, details, options);
  if (options & WNOHANG) cpu_poll(LOOK_COST);
  siginfo_t unwanted;
  struct waitid_call call = {type, which, details != NULL ? details : &unwanted, options, 0};
  return await_child(try_waitid, &call) == 0 ? call.result : fail_with(EINTR);
}

WRAPPER pid_t wait3(int* status, int options, struct rusage* usage) {
  return wait4(-1, status, options, usage);
}

WRAPPER pid_t waitpid(pid_t which, int* status, int options) {
  return wait4(which, status, options, NULL);
}

WRAPPER pid_t wait(int* status) { return wait4(-1, status, 0, NULL); }
