/*
 * The memory that everybody on one virtual clock shares. Plain C, for the preload library.
 *
 * A participant is a thread, and has a slot. The baton is the right to run.
 *
 * 1. One participant holds the baton. All others sleep, with their signals blocked.
 * 2. Only the holder writes to the page, except for the fields marked "atomic". The daemon's
 *    threads write those, and the host takes the baton over from a holder that has died.
 * 3. Time moves only when nobody is runnable, and then to the earliest deadline.
 * 4. Waking somebody needlessly changes nothing: it finds nothing ready and sleeps again, and the
 *    order of the others stays as it was. So a hash may stand for what is awaited.
 * 5. A clock that is released stays so. From then on all run freely, and time follows the host's.
 *
 * The layout is private to one build of orderfs; ORDERFS_CLOCK_MAGIC tells builds apart.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Holds the id of the System V segment. */
#define ORDERFS_CLOCK_VARIABLE "ORDERFS_CLOCK"
#define ORDERFS_CLOCK_MAGIC (0x6f66636b00000000 + sizeof(struct clock_page))

#define CLOCK_NEVER INT64_MAX
#define CLOCK_SECOND INT64_C(1000000000)

#define CLOCK_LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define CLOCK_STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

enum {
  CLOCK_SLOTS = 4096,
  CLOCK_WORDS = CLOCK_SLOTS / 64, /* in a set of slots */
  CLOCK_CHANNELS = 16384,
  CLOCK_MOST_CORES = 1024,
  CLOCK_HOST = 0 /* the slot of the thread that made the clock */
};

enum clock_state {
  CLOCK_RUNNING,
  CLOCK_RELEASED,
  CLOCK_CLOSED /* the host has no use for whoever is left */
};

struct clock_timer {
  int64_t due;
  int64_t interval;
};

struct clock_slot {
  uint32_t bell; /* atomic: the futex that it sleeps on */
  pid_t process; /* 0: the slot is free */
  pid_t thread;
  bool joined;    /* it has loaded the library since it last called exec */
  bool charged;   /* it computes on the modelled cores */
  bool asleep;    /* atomic: it waits for the baton, or has been handed it and not noticed yet */
  bool signalled; /* a signal may be pending */
  bool audited;   /* it was woken only to check that it had nothing to do */
  bool exiting;   /* atomic */
  bool cancelled;

  /* The daemon answers a file call at once, and the caller then waits here. All atomic. */
  bool in_file_call;   /* the library will serve that wait before the call returns */
  uint32_t unanswered; /* calls that the engine has not finished */
  int error;           /* of one that failed after its early answer */

  /* A statement's cost is a wait between its request and its work (clock/preload/cpu.h). */
  uint64_t answered_on; /* the channel of its next request, until that is charged; 0: none */
  int64_t advance;      /* what is charged then */
  int64_t computing_until;

  /* Of a process, in the slot of its first thread. They outlast an exec. */
  struct clock_timer alarm;
  int64_t used;     /* the host's CPU time, less the clock's own, if it is charged */
  uint64_t signals; /* that it has been sent */

  uintptr_t pthread;
  uintptr_t condition; /* the futex or condition variable that it waits on */
  uint64_t condition_since;
  char program[64];
};

struct clock_cpu {
  uint32_t cores;
  int64_t statement; /* 0: the measured CPU time is charged */
  double slowdown;   /* of a measured time */
  int64_t busy;      /* over all cores */
  int64_t free_at[CLOCK_MOST_CORES];
};

struct clock_channel {
  uint64_t wakes;
  /* Of those that share this hash, the one whose data may be delayed (baton_delay). */
  uint64_t delayed;
  int64_t delayed_until;
  uint64_t watchers[CLOCK_WORDS];
};

struct clock_page {
  uint64_t magic;
  int64_t epoch;   /* Unix time at 0, in nanoseconds as all times are; a whole second */
  uint64_t random; /* the state of the server's random bytes */

  int64_t now;         /* atomic */
  uint32_t holder;     /* atomic */
  uint32_t used;       /* no slot from here on has ever been taken */
  uint32_t state;      /* atomic */
  int64_t released_at; /* atomic: by the host's monotonic clock */
  pid_t daemon;

  uint64_t turns; /* atomic: times that the baton was passed */
  uint64_t jumps;
  uint64_t general_wakes; /* times that everybody was woken */
  uint64_t file_calls;    /* atomic */
  uint64_t audits;
  int64_t audited_at;
  uint32_t last_audited;
  uint64_t late_waits;    /* waits for the model that were served after their call had returned */
  uint64_t outside_calls; /* atomic: reads, writes and syncs of somebody without the baton */

  uint32_t failed; /* atomic: `failure` has an author */
  char failure[400];

  uint64_t runnable[CLOCK_WORDS];
  uint64_t newborn[CLOCK_WORDS];   /* runnable, and yet to have a turn */
  uint64_t listening[CLOCK_WORDS]; /* asleep in a wait that a channel or a signal may end */
  uint64_t let_go[CLOCK_WORDS];    /* atomic: the daemon has finished their calls */
  int64_t deadline[CLOCK_SLOTS];   /* atomic */
  struct clock_cpu cpu;
  struct clock_slot slots[CLOCK_SLOTS];
  struct clock_channel channels[CLOCK_CHANNELS];
  char last_title[256]; /* of the holder, if it is exiting */
};
