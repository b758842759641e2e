/*
 * Makes the calls that each line of its input names, and prints their results as one line. The
 * calls of a line are separated by semicolons, and nothing else happens between them. A call is a
 * word and up to four numbers; `open` takes a path first. A failure gives the negated errno value.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 4096, LARGEST = 1 << 20, MOST_FILES = 64, MOST_THREADS = 8 };

static _Alignas(BLOCK) char buffer[LARGEST];
static char* mappings[MOST_FILES];

static long or_error(long result) { return result < 0 ? -errno : result; }

static char* filled(char* bytes, long length, long byte) {
  return memset(bytes, (int)byte, length);
}

/* The length in the upper half, and FNV-1a in the lower. */
static long digest(const char* bytes, long length) {
  uint32_t hash = 2166136261;
  for (long i = 0; i < length; ++i) hash = (hash ^ (unsigned char)bytes[i]) * 16777619;
  return length < 0 ? -errno : length << 32 | hash;
}

/* It stays mapped until `close`. */
static char* mapping_of(int fd) {
  if (mappings[fd] == NULL)
    mappings[fd] = mmap(NULL, LARGEST, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (mappings[fd] == MAP_FAILED) abort();
  return mappings[fd];
}

static long close_file(int fd) {
  if (fd < MOST_FILES && mappings[fd] != NULL) {
    munmap(mappings[fd], LARGEST);
    mappings[fd] = NULL;
  }
  return close(fd);
}

static int put_number(int fd, long block, uint64_t number) {
  uint64_t words[BLOCK / sizeof number];
  for (size_t i = 0; i < BLOCK / sizeof number; ++i) words[i] = number;
  return pwrite(fd, words, BLOCK, block * BLOCK) == BLOCK;
}

/*
 * Writes 1, 2, 3... all over one block, `count` times or until there is input. Each number goes
 * into the file `progress`, if that is not 0, once its write has returned.
 */
static long count_up(int fd, long block, long count, int progress) {
  uint64_t own = 0;
  uint64_t* done = progress != 0 ? (uint64_t*)mapping_of(progress) : &own;
  struct pollfd input = {0, POLLIN, 0};
  for (long number = 1;; ++number) {
    if (!put_number(fd, block, number)) return -errno;
    __atomic_store_n(done, number, __ATOMIC_RELEASE);
    if (count > 0 ? number == count : number % 64 == 0 && poll(&input, 1, 0) > 0) return number;
  }
}

struct job {
  int fd;
  long block, count;
};

static void* count_in_thread(void* argument) {
  struct job* job = argument;
  job->count = count_up(job->fd, job->block, job->count, 0);
  return NULL;
}

static long count_in_threads(int fd, long threads, long count) {
  pthread_t ids[MOST_THREADS];
  struct job jobs[MOST_THREADS];
  for (long i = 0; i < threads; ++i) {
    jobs[i] = (struct job){fd, i, count};
    pthread_create(&ids[i], NULL, count_in_thread, &jobs[i]);
  }
  long sum = 0;
  for (long i = 0; i < threads; ++i) {
    pthread_join(ids[i], NULL);
    sum += jobs[i].count;
  }
  return sum;
}

/* The child takes block 1. A raw fork goes behind the C library's back. */
static long count_with_child(int fd, long count, long raw) {
  const pid_t child = raw ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
  const long done = count_up(fd, child == 0, count, 0);
  if (child == 0) _exit(done != count);
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0 ? 2 * done : 0;
}

static int alarm_fd;
static volatile long alarms;

static void on_alarm(int number) {
  (void)number;
  alarms += put_number(alarm_fd, 1, alarms + 1);
}

static long count_under_alarms(int fd, long wanted) {
  alarm_fd = fd;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  long writes = 0;
  while (alarms < wanted) writes += put_number(fd, 0, writes + 1);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  return writes + alarms;
}

/* Overwrites the ring: `length` bytes from `from` with `byte`, or with random ones if that is -1.
 */
static long scribble(long from, long length, long byte) {
  FILE* maps = fopen("/proc/self/maps", "r");
  unsigned long start = 0;
  for (char line[512]; fgets(line, sizeof line, maps) != NULL;) {
    if (strstr(line, "orderfs-ring") != NULL) start = strtoul(line, NULL, 16);
  }
  fclose(maps);
  for (long i = 0; start != 0 && i < length; ++i)
    ((char*)start)[from + i] = (char)(byte < 0 ? random() : byte);
  return start != 0;
}

static long status_of(int fd, int wants_mtime) {
  struct stat status;
  if (fstat(fd, &status) != 0) return -errno;
  return wants_mtime ? status.st_mtim.tv_sec : status.st_size;
}

static long call(const char* text) {
  char word[32] = "";
  char path[256];
  long a = 0, b = 0, c = 0, d = 0;
  if (sscanf(text, " open %255s %ld", path, &a) == 2) return or_error(open(path, (int)a, 0644));
  sscanf(text, "%31s %ld %ld %ld %ld", word, &a, &b, &c, &d);
  const int fd = (int)a;
  const struct iovec halves[] = {{buffer, c / 2}, {buffer + c / 2, c - c / 2}};
#define CALL(name, result) \
  if (strcmp(word, name) == 0) return result
  CALL("close", or_error(close_file(fd)));
  CALL("raw-close", or_error(syscall(SYS_close, fd)));
  CALL("fclose", or_error(fclose(fdopen(fd, "r+"))));
  CALL("freopen", freopen("/dev/null", "r", fdopen(fd, "r+")) != NULL);
  CALL("close-range", or_error(close_range(fd, b, 0)));
  CALL("close-from", (closefrom(fd), 0));
  CALL("raw-close-range", or_error(syscall(SYS_close_range, a, b, 0L)));
  CALL("dup2", or_error(dup2(fd, (int)b)));
  CALL("raw-dup2", or_error(syscall(SYS_dup3, fd, b, 0)));
  CALL("set-flags", or_error(fcntl(fd, F_SETFL, b)));
  CALL("stream-append", fdopen(fd, "a") != NULL);
  CALL("flags", or_error(fcntl(fd, F_GETFL)));
  CALL("pwrite", or_error(pwrite(fd, filled(buffer, c, d), c, b)));
  CALL("pwritev", (filled(buffer, c, d), or_error(pwritev(fd, halves, 2, b))));
  CALL("write", or_error(write(fd, filled(buffer, c, d), c)));
  CALL("pread", digest(buffer, pread(fd, buffer, c, b)));
  CALL("preadv", digest(buffer, preadv(fd, halves, 2, b)));
  CALL("read", digest(buffer, read(fd, buffer, c)));
  CALL("seek", or_error(lseek(fd, b, (int)c)));
  CALL("map-write", (filled(mapping_of(fd) + b, c, d), c));
  CALL("map-read", digest(mapping_of(fd) + b, c));
  CALL("pwrite-mapped", or_error(pwrite(fd, mapping_of((int)d), c, b)));
  CALL("fsync", or_error(fsync(fd)));
  CALL("fdatasync", or_error(fdatasync(fd)));
  CALL("truncate", or_error(ftruncate(fd, b)));
  CALL("fallocate", or_error(fallocate(fd, (int)d, b, c)));
  CALL("size", status_of(fd, 0));
  CALL("mtime", status_of(fd, 1));
  CALL("count", count_up(fd, b, c, (int)d));
  CALL("threads", count_in_threads(fd, b, c));
  CALL("fork", count_with_child(fd, b, c));
  CALL("alarms", count_under_alarms(fd, b));
  CALL("scribble", scribble(a, b, c));
  CALL("pid", getpid());
  abort();
}

int main(void) {
  for (char line[4096]; fgets(line, sizeof line, stdin) != NULL; fflush(stdout)) {
    for (char* text = strtok(line, ";\n"); text != NULL; text = strtok(NULL, ";\n")) {
      printf("%ld ", call(text));
    }
    putchar('\n');
  }
}
