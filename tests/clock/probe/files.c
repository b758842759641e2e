/* Calls on a mount. WORD is a directory that holds `mount` and, behind it, `backing`. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/clock/probe/probe.h"

static char block[4096];
static int file;

static void write_block(int flags) {
  check(chdir(word) == 0, "chdir");
  file = open("mount/f", O_RDWR | flags);
  block[0] = 'x';
  check(pwrite(file, block, sizeof block, 0) == sizeof block, "pwrite");
  say("written");
}

static void say_if_landed(void) {
  char first = 0;
  check(read(open("backing/f", O_RDONLY), &first, 1) == 1, "read");
  say(first == 'x' ? "landed" : "held");
}

/* Without the shim, FUSE holds the inode's lock across a sync, and these two need that lock. */
static void meddle(void) {
  usleep(100);
  check(lseek(file, 0, SEEK_END) > 0 && pwrite(file, block, sizeof block, 8192) > 0, "meddling");
  say("meddled");
}

static void sync_file(void) {
  write_block(0);
  say_if_landed();
  fork_after(0, meddle);
  say(fdatasync(file) == 0 ? "synced" : errno == EFBIG ? "EFBIG" : "failed");
  say_if_landed();
}

static void synchronous_write(void) {
  write_block(O_DSYNC);
  say_if_landed();
}

/* The file is closed while the model is still reading it. */
static void stdio_read(void) {
  check(chdir(word) == 0, "chdir");
  FILE* stream = fopen("mount/f", "r");
  check(fgetc(stream) == 'o', "fgetc");
  fclose(stream);
  say("read");
}

static void raw_sync(void) {
  write_block(0);
  syscall(SYS_fdatasync, file);
}

const struct scene file_scenes[] = {{"sync", sync_file},
                                    {"synchronous-write", synchronous_write},
                                    {"stdio-file", stdio_read},
                                    {"raw-sync", raw_sync},
                                    {0}};
