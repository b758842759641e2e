/*
 * The leases of this process, by the number of the application's descriptor. Thread-safe, without
 * waiting, and safe in a signal handler.
 *
 * A number may come to mean another file, or other flags, in ways that no wrapper sees. So a lease
 * is checked against the kernel before each use. That takes three system calls, which cost nearly
 * as much as a write, and they are left out only when all of this holds:
 *  - The daemon hears of each close, and ends the lease before that close returns.
 *  - The process has one thread, so no other can take the number while a close is under way.
 *  - No wrapper has seen a call that could change a descriptor, or bring word from another process.
 *  - The last check is less than 100 µs old.
 */
#pragma once

#include "shim/shortcut/boards.h"

enum { MOST_DESCRIPTORS = 16384 };

/* What the kernel said of the application's descriptor. */
struct description {
  uint64_t device;
  uint64_t inode;
  int flags;
};

struct lease {
  struct description description;
  const struct known_mount* mount;
  uint64_t serial;
  uint32_t slot;
  uint32_t traits;
  int backing;
  bool has_cleared;
  bool cannot_try_reads; /* the host's filesystem refuses RWF_NOWAIT */
};

/* Returns false if there is no lease for now. */
bool obtain_lease(int fd, const struct known_mount* mount, struct description description);
bool has_lease(int fd);
/* No number from this one on has a lease. */
int end_of_leases(void);
/* The lease, or NULL. Its descriptor stays open until unpin_lease(). */
struct lease* pin_lease(int fd);
void unpin_lease(int fd);
void retire_lease(int fd);

static inline const struct orderfs_slot* slot_of(const struct lease* lease) {
  return &lease->mount->board->slots[lease->slot];
}
/* Whether the daemon still stands by it. What was read from its slot before is then its own. */
bool is_in_force(const struct lease* lease);
/* Whether a pinned lease is still that of what `fd` means. */
bool still_fits(int fd, uint64_t now);
/* The next use of each lease checks it. */
void doubt_leases(void);

/* The application has got a descriptor. If it is running short of them, it gets ours too. */
void yield_descriptors(int fd);
/* For the child of a fork. */
void forget_leases(void);
