#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/clock/probe/probe.h"

const char* word = "";
static long long started;

static long long microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

bool word_is(const char* text) { return strcmp(word, text) == 0; }

void say(const char* what) { dprintf(1, "%s %lld\n", what, microseconds() - started); }

void check(bool condition, const char* what) {
  if (condition) return;
  dprintf(1, "FAILED %s: %s\n", what, strerror(errno));
  _exit(1);
}

int fork_after(unsigned seconds, void (*child)(void)) {
  const pid_t pid = fork();
  check(pid >= 0, "fork");
  if (pid > 0) return pid;
  sleep(seconds);
  child();
  exit(0);
}

static void say_signal(int number) { say(sigabbrev_np(number)); }

void on_signal(int number, int flags) {
  sigaction(number, &(struct sigaction){.sa_handler = say_signal, .sa_flags = flags}, NULL);
}

int main(int count, char** words) {
  started = microseconds();
  if (count > 2) word = words[2];
  const struct scene* lists[] = {process_scenes, descriptor_scenes, thread_scenes, file_scenes,
                                 stray_scenes};
  for (size_t list = 0; count > 1 && list < sizeof lists / sizeof(void*); ++list) {
    for (const struct scene* scene = lists[list]; scene->name != NULL; ++scene) {
      if (strcmp(scene->name, words[1]) != 0) continue;
      scene->play();
      return 0;
    }
  }
  return 2;
}
