/*
 * A thread's end of its rings, of which it has one for each mount (control/short_cut.h). Nothing
 * that is read back from a ring can make it lose its place.
 */
#pragma once

#include <sys/uio.h>

#include "shim/shortcut/boards.h"

struct own_ring {
  struct orderfs_ring* shared;
  uint64_t mount; /* its id */
  uint32_t events;
  uint32_t calls;
};

void prepare_rings(void);
/*
 * This thread's ring, with room for an event, or NULL. `fd` is a file on the mount. If that needs
 * the daemon, it brings `now` up to date.
 */
struct own_ring* ring_for(int fd, const struct known_mount* mount, uint64_t* now);

/* Shows the call as TRYING. Its system call has to take the copy of `parts` in the ring. */
void show_call(struct own_ring* ring, struct orderfs_event event, const struct iovec* parts,
               int count);
/* After that, either this... */
void drop_call(struct own_ring* ring);
/* ...or these. */
void run_call(struct own_ring* ring);
bool was_overtaken(const struct own_ring* ring);
void finish_call(struct own_ring* ring, uint64_t start, int error);

/* For a signal handler: the daemon need not wait for the transfer that was interrupted. */
void interrupt_transfer(void);

/* For the child of a fork, which has none of its parent's rings. */
void forget_rings(void);
/* For one that was forked by a signal handler, and will go on with the interrupted call. */
void replace_rings_by_blanks(void);
