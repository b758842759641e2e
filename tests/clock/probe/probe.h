/*
 * Small programs for the virtual clock's tests: `clock-probe SCENE [WORD]`. They know nothing of
 * the clock. Each prints what happened and when, in microseconds since it started.
 */
#ifndef ORDERFS_TESTS_PROBE_H
#define ORDERFS_TESTS_PROBE_H

#include <stdbool.h>

struct scene {
  const char* name;
  void (*play)(void);
};

/* Each list ends with an empty scene. */
extern const struct scene process_scenes[], descriptor_scenes[], thread_scenes[], file_scenes[],
    stray_scenes[];

extern const char* word;
bool word_is(const char* text);

void say(const char* what);
void check(bool condition, const char* what);
/* Runs `child` in a new process, after that many seconds. */
int fork_after(unsigned seconds, void (*child)(void));
void on_signal(int number, int flags);

#endif
