/*
 * stdio on pipes and sockets. The C library reads, writes and closes a stream by no symbol that
 * could be replaced, but through two tables of functions that it exports.
 *
 * A stream on a file keeps the library's own way, and its wait is served late (files.c): a thread
 * that passed the baton on with a stream's lock would hold up the next one, unseen.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock/preload/descriptors.h"
#include "clock/preload/participant.h"

/* NOLINTBEGIN(*-reserved-identifier) */
ssize_t _IO_file_read(FILE* stream, void* buffer, ssize_t size);
ssize_t _IO_file_write(FILE* stream, const void* buffer, ssize_t size);
int _IO_file_close(FILE* stream);
/* NOLINTEND(*-reserved-identifier) */

enum { TABLE_SIZE = 21 };

static ssize_t read_for_stream(FILE* stream, void* buffer, ssize_t size) {
  if (describe(stream->_fileno).kind == A_FILE) return _IO_file_read(stream, buffer, size);
  return read(stream->_fileno, buffer, size);
}

static ssize_t write_for_stream(FILE* stream, const void* buffer, ssize_t size) {
  if (describe(stream->_fileno).kind == A_FILE) return _IO_file_write(stream, buffer, size);
  ssize_t done = 0;
  for (ssize_t written = 0; done < size; done += written) {
    written = write(stream->_fileno, (const char*)buffer + done, size - done);
    if (written >= 0) continue;
    stream->_flags |= _IO_ERR_SEEN;
    break;
  }
  return done;
}

static int close_for_stream(FILE* stream) {
  KEEP_BATON;
  before_closing(stream->_fileno);
  return _IO_file_close(stream);
}

static void replace_functions(void** table) {
  const uintptr_t offset = (uintptr_t)table % getpagesize();
  if (mprotect((char*)table - offset, offset + TABLE_SIZE * sizeof *table,
               PROT_READ | PROT_WRITE) != 0) {
    give_up("cannot put its streams on the clock:", strerror(errno));
    return;
  }
  for (void** entry = table; entry < table + TABLE_SIZE; ++entry) {
    if (*entry == (void*)_IO_file_read) *entry = (void*)read_for_stream;
    if (*entry == (void*)_IO_file_write) *entry = (void*)write_for_stream;
    if (*entry == (void*)_IO_file_close) *entry = (void*)close_for_stream;
  }
}

__attribute__((constructor)) static void take_over_streams(void) {
  if (!on_clock()) return;
  replace_functions(dlsym(RTLD_NEXT, "_IO_file_jumps"));
  replace_functions(dlsym(RTLD_NEXT, "_IO_wfile_jumps"));
}

/* The C library's own popen, pclose and system spawn and wait out of our sight. */

static pid_t start_shell(const char* command, const posix_spawn_file_actions_t* actions) {
  pid_t child = 0;
  char* const words[] = {"sh", "-c", (char*)command, NULL};
  const int error = posix_spawn(&child, "/bin/sh", actions, NULL, words, environ);
  return error == 0 ? child : fail_with(error);
}

static int status_of(pid_t child) {
  int status = W_EXITCODE(127, 0);
  while (child > 0 && waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return -1;
  }
  return status;
}

WRAPPER int system(const char* command) {
  return command == NULL ? 1 : status_of(start_shell(command, NULL));
}

static struct command {
  FILE* stream;
  pid_t shell;
  struct command* next;
} * commands;

WRAPPER FILE* popen(const char* text, const char* mode) {
  const bool writing = mode[0] == 'w';
  int ends[2];
  struct command* command = malloc(sizeof *command);
  if (command == NULL || pipe2(ends, O_CLOEXEC) != 0) {
    free(command);
    return NULL;
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[!writing], !writing);
  const pid_t shell = start_shell(text, &actions);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[!writing]);
  FILE* stream = shell < 0 ? NULL : fdopen(ends[writing], mode);
  if (stream == NULL) {
    close(ends[writing]);
    free(command);
    return NULL;
  }
  *command = (struct command){stream, shell, commands};
  commands = command;
  return stream;
}

WRAPPER int pclose(FILE* stream) {
  struct command** link = &commands;
  while (*link != NULL && (*link)->stream != stream) link = &(*link)->next;
  if (*link == NULL) return fail_with(ECHILD);
  const struct command command = **link;
  free(*link);
  *link = command.next;
  fclose(stream);
  return status_of(command.shell);
}
