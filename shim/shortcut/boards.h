/* The boards of the mounts that this process has met. Thread-safe. */
#pragma once

#include <stdbool.h>

#include "control/short_cut.h"

enum { MOST_MOUNTS = 8 };

/* A board is never unmapped, but a new mount may take the place of one that has ended. */
struct known_mount {
  _Atomic uint64_t device;
  _Atomic uint64_t id;
  const struct orderfs_board* board;
  unsigned place; /* below MOST_MOUNTS */
};

/* The mount of a file on that device, or NULL if it offers this process no short cut. */
const struct known_mount* mount_of(int fd, uint64_t device);

bool daemon_lives(const struct orderfs_board* board);

/* For the child of a fork. */
void unlock_boards(void);
