/* The system calls are made directly, so that a thread cannot be cancelled in the middle of one. */
#include "shim/shortcut/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "shim/mount.h"
#include "shim/next.h"
#include "shim/shortcut/leases.h"
#include "shim/shortcut/process.h"
#include "shim/shortcut/ring.h"

struct transfer {
  int fd;
  enum use use;
  const struct iovec* parts;
  int count;
  off64_t offset;
  size_t length;
  int flags;       /* of the description */
  bool took_place; /* it has moved the descriptor's position past itself */
  bool owes_sync;  /* for O_SYNC or O_DSYNC */
};

/* What a lease has to cover for a call (control/short_cut.h). */
struct need {
  uint64_t end;
  bool sync;
};

static OF_THREAD volatile bool inside;

bool is_inside_short_cut(void) { return inside; }

static bool is_worth_trying(int fd, enum use use) {
  if (fd < 0 || fd >= MOST_DESCRIPTORS || !has_begun()) return false;
  if (inside) {
    interrupt_transfer();
    return false;
  }
  if (has_lease(fd)) return true;
  doubt_leases();
  return is_time_to_look(fd, use);
}

/* Pins a lease that is in force and fits the descriptor, or returns NULL. Sets `now`. */
static struct lease* lease_for(int fd, enum use use, off64_t offset, size_t length, uint64_t* now) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (!has_lease(fd) && !look_for_lease(fd, use, offset, length)) break;
    struct lease* lease = pin_lease(fd);
    if (lease == NULL) break;
    const bool in_force = is_in_force(lease);
    const bool idle = in_force && !SEE(lease->mount->board->open);
    *now = monotonic_now();
    if (in_force && !idle && still_fits(fd, *now)) return lease;
    if (!idle) retire_lease(fd);
    unpin_lease(fd);
    if (idle) break;
  }
  return NULL;
}

static bool covers(const struct lease* lease, struct need need) {
  const struct orderfs_slot* slot = slot_of(lease);
  return need.end <= SEE(slot->limit) && (!need.sync || SEE(slot->may_sync)) && is_in_force(lease);
}

/* The daemon's deadline is a few milliseconds away. Signals only make the naps shorter. */
static void await_clearing(const struct lease* lease) {
  const uint64_t deadline = SEE(slot_of(lease)->clearing_until);
  while (deadline != 0 && SEE(slot_of(lease)->clearing_until) == deadline &&
         monotonic_now() < deadline) {
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 10000}, NULL);
  }
}

/* Waits for a clearing that is under way, or if `may_clear`, starts one. Returns as covers(). */
static bool raise_limit(int fd, struct lease* lease, struct need need, bool may_clear) {
  await_clearing(lease);
  if (covers(lease, need)) return true;
  struct statx status;
  if (!may_clear || monotonic_now() < SEE(slot_of(lease)->ask_after) || examine(fd, &status) == 0 ||
      need.end > status.stx_size) {
    return false;
  }
  struct orderfs_short_cut message = {.step = ORDERFS_STEP_CLEAR};
  NOTE(lease->has_cleared, true);
  int answer = EINPROGRESS;
  while (answer == EINPROGRESS) answer = take_step(fd, &message);
  if (answer == EBUSY) await_clearing(lease);
  return covers(lease, need);
}

static bool move_bytes(const struct lease* lease, const struct transfer* transfer,
                       const void* parts, int flags) {
  const long call = transfer->use == WRITING ? SYS_pwritev2 : SYS_preadv2;
  return syscall(call, SEE(lease->backing), parts, transfer->count, transfer->offset, 0L, flags) ==
         (long)transfer->length;
}

/*
 * By FUSE, a cached descriptor's read is recorded only if the kernel has to fetch it. So here too,
 * what the host has in memory leaves no event.
 */
static bool read_from_memory(struct lease* lease, const struct transfer* transfer,
                             struct need need) {
  if (!SEE(lease->cannot_try_reads)) {
    errno = 0;
    if (move_bytes(lease, transfer, transfer->parts, RWF_NOWAIT)) return covers(lease, need);
    if (errno != EOPNOTSUPP) return false;
    NOTE(lease->cannot_try_reads, true);
  }
  return move_bytes(lease, transfer, transfer->parts, 0) && covers(lease, need);
}

/* Whatever goes wrong, FUSE will repeat the transfer and report it. */
static bool record_transfer(const struct lease* lease, const struct transfer* transfer,
                            struct need need, uint64_t start) {
  struct own_ring* ring = ring_for(transfer->fd, lease->mount, &start);
  if (ring == NULL) return false;
  const unsigned kind = (transfer->use == WRITING ? ORDERFS_EVENT_WRITE : ORDERFS_EVENT_READ) |
                        ((transfer->flags & O_DIRECT) != 0 ? ORDERFS_EVENT_DIRECT : 0) |
                        (need.sync ? ORDERFS_EVENT_SYNCHRONOUS : 0);
  const struct orderfs_event event = {.start = start,
                                      .offset = transfer->offset,
                                      .length = transfer->length,
                                      .slot = lease->slot,
                                      .kind = kind};
  show_call(ring, event, transfer->parts, transfer->count);
  if (!covers(lease, need)) {
    drop_call(ring);
    return false;
  }
  int flags = 0;
  if (need.sync && SEE(lease->mount->board->host_sync)) {
    flags = (transfer->flags & O_SYNC) == O_SYNC ? RWF_SYNC : RWF_DSYNC;
  }
  run_call(ring);
  const bool done = move_bytes(lease, transfer, ring->shared->parts, flags) && !was_overtaken(ring);
  finish_call(ring, start, done ? 0 : ECANCELED);
  return done;
}

static bool transfer_under(struct lease* lease, struct transfer* transfer, uint64_t now) {
  const int flags = transfer->flags = lease->description.flags;
  const bool writes = transfer->use == WRITING;
  if ((flags & O_ACCMODE) == (writes ? O_RDONLY : O_WRONLY) ||
      (writes && (flags & O_APPEND) != 0)) {
    return false;
  }
  const bool at_position = transfer->offset == AT_POSITION;
  const off64_t offset = at_position ? NEXT(lseek64)(transfer->fd, 0, SEEK_CUR) : transfer->offset;
  if (offset < 0) return false;
  /* As by FUSE, a synchronous write through the cache is a write and then a sync. */
  const bool uncached = (lease->traits & ORDERFS_TRAIT_UNCACHED) != 0 || (flags & O_DIRECT) != 0;
  const bool synchronous = writes && (flags & O_DSYNC) != 0;
  struct need need = {offset + transfer->length, synchronous && uncached};
  if (!covers(lease, need)) {
    /* If the kernel's pages come back, someone has a use for them, and they serve a reader too. */
    const bool first_try = (flags & O_ACCMODE) == O_RDWR && !SEE(lease->has_cleared);
    if (!raise_limit(transfer->fd, lease, need, writes || uncached || first_try)) return false;
    now = monotonic_now();
  }
  if (at_position) {
    /* One step, so that those who share the position never get the same bytes. */
    const off64_t end = NEXT(lseek64)(transfer->fd, (off64_t)transfer->length, SEEK_CUR);
    if (end < 0) return false;
    transfer->took_place = true;
    transfer->offset = end - (off64_t)transfer->length;
    need.end = end;
  }
  if (!writes && !uncached && read_from_memory(lease, transfer, need)) return true;
  const bool done = record_transfer(lease, transfer, need, now);
  transfer->owes_sync = done && synchronous && !uncached;
  return done;
}

static bool measure(struct transfer* transfer) {
  if (transfer->parts == NULL || transfer->count < 1 || transfer->count > ORDERFS_RING_PARTS)
    return false;
  for (int i = 0; i < transfer->count; ++i) {
    const struct iovec* part = &transfer->parts[i];
    if (part->iov_len > ORDERFS_LONGEST_TRANSFER || may_be_mapped(part)) return false;
    transfer->length += part->iov_len;
  }
  return transfer->length > 0 && transfer->length <= ORDERFS_LONGEST_TRANSFER;
}

static int sync_under(int fd, const struct lease* lease, unsigned kind, uint64_t start) {
  const struct need need = {.sync = true};
  if (!covers(lease, need)) return NOT_ANSWERED;
  /* The kernel has no page now, but may have failed to write one back earlier. */
  int error = hand_over_mapped_pages(fd);
  struct own_ring* ring = error == 0 ? ring_for(fd, lease->mount, &start) : NULL;
  if (ring == NULL) return error != 0 ? error : NOT_ANSWERED;
  show_call(ring, (struct orderfs_event){.start = start, .slot = lease->slot, .kind = kind}, NULL,
            0);
  const bool host_sync = SEE(lease->mount->board->host_sync);
  if (!covers(lease, need)) {
    drop_call(ring);
    return NOT_ANSWERED;
  }
  run_call(ring);
  const bool data_only = (kind & ORDERFS_EVENT_KIND_MASK) == ORDERFS_EVENT_FDATASYNC;
  if (host_sync && syscall(data_only ? SYS_fdatasync : SYS_fsync, SEE(lease->backing)) != 0)
    error = errno;
  finish_call(ring, start, error);
  return error;
}

static int try_sync(int fd, unsigned kind) {
  if (!is_worth_trying(fd, SYNCING)) return NOT_ANSWERED;
  const int saved = errno;
  inside = true;
  uint64_t now = 0;
  const struct lease* lease = lease_for(fd, SYNCING, 0, 0, &now);
  const int error = lease != NULL ? sync_under(fd, lease, kind, now) : NOT_ANSWERED;
  if (lease != NULL) unpin_lease(fd);
  inside = false;
  errno = saved;
  return error;
}

int short_sync(int fd, bool data_only) {
  pthread_testcancel();
  return try_sync(
      fd, ORDERFS_EVENT_ASKED | (data_only ? ORDERFS_EVENT_FDATASYNC : ORDERFS_EVENT_FSYNC));
}

static ssize_t sync_after(const struct transfer* write) {
  const bool data_only = (write->flags & O_SYNC) != O_SYNC;
  int error = try_sync(write->fd, data_only ? ORDERFS_EVENT_FDATASYNC : ORDERFS_EVENT_FSYNC);
  if (error == NOT_ANSWERED) {
    error = (data_only ? NEXT(fdatasync) : NEXT(fsync))(write->fd) == 0 ? 0 : errno;
  }
  if (error == 0) return (ssize_t)write->length;
  errno = error;
  return -1;
}

/* The position has moved already, so the slow way has to name its offset. */
static ssize_t transfer_slowly(const struct transfer* transfer) {
  return (transfer->use == WRITING ? NEXT(pwritev64) : NEXT(preadv64))(
      transfer->fd, transfer->parts, transfer->count, transfer->offset);
}

ssize_t short_transfer(int fd, enum use use, const struct iovec* parts, int count, off64_t offset) {
  if (!is_worth_trying(fd, use)) return DECLINED;
  struct transfer transfer = {
      .fd = fd, .use = use, .parts = parts, .count = count, .offset = offset};
  if (!measure(&transfer)) return DECLINED;
  pthread_testcancel();
  const int saved = errno;
  inside = true;
  uint64_t now = 0;
  struct lease* lease = lease_for(fd, use, offset, transfer.length, &now);
  const bool done = lease != NULL && transfer_under(lease, &transfer, now);
  if (lease != NULL) unpin_lease(fd);
  inside = false;
  errno = saved;

  if (!done && !transfer.took_place) return DECLINED;
  const ssize_t length = (ssize_t)transfer.length;
  const ssize_t moved = !done                ? transfer_slowly(&transfer)
                        : transfer.owes_sync ? sync_after(&transfer)
                                             : length;
  if (transfer.took_place && moved != length) {
    NEXT(lseek64)(fd, (moved > 0 ? moved : 0) - length, SEEK_CUR);
  }
  return moved;
}
