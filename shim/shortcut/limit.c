#include "shim/shortcut/limit.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "shim/mount.h"
#include "shim/shortcut/process.h"
#include "shim/shortcut/steps.h"

bool covers(const struct lease* lease, struct need need) {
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

bool raise_limit(int fd, struct lease* lease, struct need need, bool may_clear) {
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
