/*
 * The short cut. Under `passthrough` the backing file is the only copy of a file's bytes, so a
 * process with the shim may read, overwrite and sync it directly, and leave just the event in
 * shared memory. This is the contract between the shim (shim/shortcut/) and the daemon
 * (fs/shortcut/). Like control/protocol.h, it is plain C, and what it says never changes.
 *
 * Terms:
 *   lease     One open file description's right to take the short cut. It comes with a descriptor
 *             of the backing file, and has a slot on the board.
 *   limit     A lease covers the bytes before its limit. The daemon may lower that at any moment.
 *   clearing  The kernel drops its cached pages of a file, so that the limit can rise.
 *   board     One for a mount. The daemon writes it, and clients can only read it.
 *   ring      One for a thread. It holds the thread's present call and its latest events.
 *
 * Invariants:
 *  1. The kernel caches no page of a file before the limit of any of its leases. A page enters that
 *     cache only with a READ or WRITE request, also when it is mapped, so the daemon lowers the
 *     limit before it serves one. It raises a limit only after a clearing.
 *  2. A limit is never past the end of the file. So only FUSE changes a size, and the kernel's own
 *     idea of it, on which O_APPEND and mappings rely, stays true.
 *  3. While a file may have a limit above 0, the kernel caches none of its attributes.
 *  4. Every limit is 0 unless the policy is `passthrough`, no fault is set, and the daemon holds no
 *     byte of the file.
 *  5. When the daemon has lowered a limit, no transfer past it takes effect unseen. A client shows
 *     its call in its ring and then reads the limit; the daemon lowers the limit and then reads the
 *     rings, and waits for each such call to end. If the thread has stopped, the daemon spoils the
 *     call's arguments, which lie in the ring, so that the system call can no longer begin. If it
 *     cannot tell, it also marks the call as overtaken, and the client repeats it by FUSE.
 *  6. A sync takes the short cut only if the kernel caches no page of the file, and the daemon has
 *     no error to report to that description. The host reports later ones to the lease's
 *     descriptor.
 *  7. The daemon reads the rings before it records anything else, so an event that ended before
 *     another began comes before it in the trace. A client whose ring is full waits for room.
 *  8. The daemon trusts nothing in a ring. An event counts as that of the ring's thread, and only
 *     on a lease that its process was given. Any other is counted as lost.
 *  9. A lease's descriptor allows the access that the description allows, and no more.
 * 10. When the daemon dies, the kernel says so on the board, and every call goes to the dead mount.
 *
 * All times are CLOCK_MONOTONIC, in nanoseconds.
 */
#pragma once

#include <sys/socket.h>

#include "control/protocol.h"

enum {
  ORDERFS_BOARD_SLOTS = 65536,
  ORDERFS_BOARD_BUCKETS = 4093,
  ORDERFS_RING_EVENTS = 4096,
  ORDERFS_RING_PARTS = 128,
  ORDERFS_LONGEST_TRANSFER = 1 << 20 /* as by FUSE */
};

struct orderfs_slot {
  uint64_t serial; /* of the lease, and never used again; 0 if the slot is free. Read it last. */
  uint64_t limit;
  uint64_t may_sync;
  uint64_t clearing_until; /* a call by FUSE would undo a clearing, so it had better wait */
  uint64_t ask_after;      /* no clearing begins sooner */
};

struct orderfs_board {
  uint32_t daemon;       /* a robust futex: its FUTEX_TID_MASK bits are 0 once the daemon is gone */
  uint32_t open;         /* 0 while the settings allow no short cut */
  uint32_t host_sync;    /* 0 under durability=backing-cache, where a sync is only recorded */
  uint32_t reads_traced; /* the mount has --reads traced */
  /* How many files have leases, by their inode number modulo the count of buckets. */
  uint32_t leased_files[ORDERFS_BOARD_BUCKETS];
  uint32_t unused;
  struct orderfs_slot slots[ORDERFS_BOARD_SLOTS];
};

enum orderfs_event_kind {
  ORDERFS_EVENT_READ = 0,
  ORDERFS_EVENT_WRITE = 1,
  ORDERFS_EVENT_FSYNC = 2,
  ORDERFS_EVENT_FDATASYNC = 3,
  ORDERFS_EVENT_KIND_MASK = 3,
  ORDERFS_EVENT_DIRECT = 4,      /* a transfer with O_DIRECT */
  ORDERFS_EVENT_SYNCHRONOUS = 8, /* a write that includes its sync */
  ORDERFS_EVENT_ASKED = 16       /* a sync that the program called for, and not one after O_SYNC */
};

struct orderfs_event {
  uint64_t start;
  uint64_t duration;
  uint64_t offset;
  uint32_t length;
  uint32_t number; /* how many events came before it in this ring */
  uint32_t slot;
  uint16_t kind;
  uint16_t error; /* a transfer has none but ECANCELED: it is withdrawn, and repeated by FUSE */
};

enum orderfs_phase {
  ORDERFS_PHASE_IDLE = 0,
  ORDERFS_PHASE_TRYING = 1,     /* the call may yet take the slow way, and then leaves no event */
  ORDERFS_PHASE_RUNNING = 2,    /* its lease allowed it, and it will leave an event */
  ORDERFS_PHASE_INTERRUPTED = 3 /* the thread is in a signal handler, and has spoilt its transfer */
};

/* A ring's state is one word. The present call's event lies just after the finished ones. */
#define ORDERFS_STATE(events, calls, phase) \
  ((uint64_t)(uint32_t)(events) << 32 | (uint32_t)(calls) << 2 | (phase))
#define ORDERFS_STATE_EVENTS(state) ((uint32_t)((state) >> 32))
#define ORDERFS_STATE_PHASE(state) ((state)&3)
#define ORDERFS_STATE_CALL(state) ((state) | 3) /* the same in every phase, and never 0 */

struct orderfs_part { /* a struct iovec */
  uint64_t address;
  uint64_t length;
};

/* In the first part's length. It is then negative, which readv and writev refuse. */
#define ORDERFS_PART_SPOILT ((uint64_t)1 << 63)

struct orderfs_ring {
  uint64_t taken;     /* by the daemon: how many events it has read, modulo 2^32 */
  uint64_t overtaken; /* by the daemon: the ORDERFS_STATE_CALL that has to be repeated */
  uint64_t unused[6];
  uint64_t state;
  struct orderfs_part parts[ORDERFS_RING_PARTS];
  struct orderfs_event events[ORDERFS_RING_EVENTS];
};

/*
 * The ioctl acts on the application's descriptor, and returns as ORDERFS_IOC_CALL does. The errno
 * is EAGAIN for "not now" and EOPNOTSUPP for "never". An older daemon fails the ioctl with ENOTTY.
 */
enum orderfs_step {
  ORDERFS_STEP_BOARD = 0, /* hands over the board, and sets `now` */
  ORDERFS_STEP_RING = 1,  /* hands over a new ring for this thread */
  ORDERFS_STEP_LEASE = 2, /* hands over the backing file, and sets `traits` and the last three */
  /*
   * Raises the limit to the end of the file. EBUSY says that someone else is at it. After
   * EINPROGRESS, send the reply back: the writes of a mapping's dirty pages are then ahead of it in
   * the kernel's queue.
   */
  ORDERFS_STEP_CLEAR = 3,
  ORDERFS_STEP_DRAIN = 4, /* empties this thread's ring, in which it has left `events` so far */
  ORDERFS_STEP_END = 5    /* ends the description's lease, for all who share it */
};

enum orderfs_trait {
  ORDERFS_TRAIT_DIRECT = 1,     /* from the client: the description has O_DIRECT */
  ORDERFS_TRAIT_NO_ATIME = 2,   /* and O_NOATIME */
  ORDERFS_TRAIT_UNCACHED = 4,   /* from the daemon: by FUSE, it would see each read */
  ORDERFS_TRAIT_SEES_CLOSES = 8 /* any close of the description ends the lease before it returns */
};

/*
 * An ioctl cannot carry a descriptor. So the client listens on the abstract socket that its `door`
 * names, and the daemon connects and sends the descriptor with the `secret`.
 */
struct orderfs_door { /* a struct sockaddr_un */
  uint16_t family;
  char prefix[14];
  uint64_t number;
};

static inline struct orderfs_door orderfs_door_of(uint64_t number) {
  const struct orderfs_door door = {AF_UNIX, "\0orderfs-door", number};
  return door;
}

struct orderfs_short_cut {
  uint32_t version;
  uint32_t step;
  uint32_t traits;
  uint32_t events;
  uint64_t door;
  uint64_t secret;
  uint64_t clearing; /* 0, or as in the reply with EINPROGRESS */
  uint64_t mount;    /* in every reply: a random number */
  uint64_t now;      /* by the daemon's clock, which a time namespace may shift */
  uint64_t serial;
  uint64_t slot;
  uint64_t inode;
};

#define ORDERFS_IOC_SHORT_CUT _IOWR(ORDERFS_IOC_MAGIC, 4, struct orderfs_short_cut)
