#include "shim/shortcut/leases.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "shim/mount.h"
#include "shim/next.h"
#include "shim/shortcut/process.h"

enum { LIVE = 1, USER = 2 };
enum { TRUST_LASTS = 100000, MOST_LEASES = 1024, HIGH_NUMBER = 1024 };
/* Each backing descriptor has this as its F_SETSIG, which does nothing without O_ASYNC. */
enum { OWN_MARK = SIGSTKFLT };

struct holding {
  _Atomic uint32_t users; /* USER for each pin, plus LIVE. At 0 the rest means nothing. */
  atomic_bool used;       /* since the last search for an idle lease */
  uint64_t checked;       /* when; 0 for never */
  uint64_t doubts;        /* by then */
  struct lease lease;
};

static struct holding holdings[MOST_DESCRIPTORS];
static atomic_int holdings_end; /* none is at or past this */
static atomic_int leases_held;
static atomic_int crowded_from = MOST_DESCRIPTORS; /* three quarters of the limit on descriptors */
static uint64_t doubts;

static bool is_own(int backing) { return NEXT(fcntl64)(backing, F_GETSIG) == OWN_MARK; }

bool has_lease(int fd) { return (holdings[fd].users & LIVE) != 0; }

int end_of_leases(void) { return holdings_end; }

struct lease* pin_lease(int fd) {
  struct holding* holding = &holdings[fd];
  for (uint32_t users = holding->users; (users & LIVE) != 0;) {
    if (atomic_compare_exchange_weak(&holding->users, &users, users + USER)) return &holding->lease;
  }
  return NULL;
}

void unpin_lease(int fd) {
  const int backing = SEE(holdings[fd].lease.backing);
  if (atomic_fetch_sub(&holdings[fd].users, USER) != USER) return;
  if (backing >= 0 && is_own(backing)) close_own(backing);
  --leases_held;
}

void retire_lease(int fd) {
  if (pin_lease(fd) == NULL) return;
  if (owns_its_memory()) holdings[fd].users &= ~LIVE;
  unpin_lease(fd);
}

bool is_in_force(const struct lease* lease) {
  return SEE(slot_of(lease)->serial) == lease->serial && daemon_lives(lease->mount->board);
}

void doubt_leases(void) {
  if (has_one_thread()) NOTE(doubts, SEE(doubts) + 1);
}

bool still_fits(int fd, uint64_t now) {
  struct holding* holding = &holdings[fd];
  const struct lease* lease = &holding->lease;
  if (!holding->used) holding->used = true;
  const uint64_t doubts_now = SEE(doubts);
  if ((lease->traits & ORDERFS_TRAIT_SEES_CLOSES) != 0 && has_one_thread() &&
      SEE(holding->doubts) == doubts_now && now - SEE(holding->checked) < TRUST_LASTS) {
    return true;
  }
  struct statx status;
  if (examine(fd, &status) != lease->description.device ||
      status.stx_ino != lease->description.inode ||
      NEXT(fcntl64)(fd, F_GETFL) != lease->description.flags || !is_own(SEE(lease->backing))) {
    return false;
  }
  NOTE(holding->checked, now);
  NOTE(holding->doubts, doubts_now);
  return true;
}

/* A lease goes if it has not been used since the search before. */
static void retire_idle_leases(void) {
  for (int fd = 0; fd < holdings_end; ++fd) {
    if (has_lease(fd) && !atomic_exchange(&holdings[fd].used, false)) retire_lease(fd);
  }
}

void yield_descriptors(int fd) {
  for (int other = 0; fd >= crowded_from && leases_held > 0 && other < holdings_end; ++other) {
    retire_lease(other);
  }
}

/* The application has closed a descriptor of ours, if the kernel gives us its number again. */
static void disown(int number) {
  for (int fd = 0; fd < holdings_end; ++fd) {
    if (holdings[fd].users == 0 || SEE(holdings[fd].lease.backing) != number) continue;
    NOTE(holdings[fd].lease.backing, -1);
    NOTE(holdings[fd].checked, 0);
  }
}

/*
 * Leases take at most a sixteenth of the descriptors that the process may have. They get high
 * numbers, so that the application's own are what they would be without the shim.
 */
static int fetch_backing(int fd, struct orderfs_short_cut* message) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return -1;
  const int most = limit.rlim_cur < 16 * MOST_LEASES ? (int)limit.rlim_cur : 16 * MOST_LEASES;
  crowded_from = most / 4 * 3;
  if (leases_held > most / 16) retire_idle_leases();
  if (leases_held > most / 16 || fd >= crowded_from) return -1;
  const int low = fetch_descriptor(fd, message);
  if (low < 0) return -1;
  const int lowest = most / 8 * 7 < HIGH_NUMBER ? most / 8 * 7 : HIGH_NUMBER;
  int high = low < crowded_from ? NEXT(fcntl64)(low, F_DUPFD_CLOEXEC, lowest) : -1;
  close_own(low);
  if (high < 0) return -1;
  disown(high);
  if (NEXT(fcntl64)(high, F_SETSIG, OWN_MARK) == 0) return high;
  close_own(high);
  return -1;
}

bool obtain_lease(int fd, const struct known_mount* mount, struct description description) {
  struct holding* holding = &holdings[fd];
  uint32_t nobody = 0;
  if (!owns_its_memory() || !atomic_compare_exchange_strong(&holding->users, &nobody, USER)) {
    return has_lease(fd);
  }
  NOTE(holding->lease.backing, -1);
  ++leases_held;
  for (int end = holdings_end;
       end <= fd && !atomic_compare_exchange_weak(&holdings_end, &end, fd + 1);) {
  }
  struct orderfs_short_cut message = {.step = ORDERFS_STEP_LEASE};
  if ((description.flags & O_DIRECT) != 0) message.traits |= ORDERFS_TRAIT_DIRECT;
  if ((description.flags & O_NOATIME) != 0) message.traits |= ORDERFS_TRAIT_NO_ATIME;
  const int backing = fetch_backing(fd, &message);
  holding->lease =
      (struct lease){description, mount, message.serial, message.slot, message.traits, backing};
  holding->checked = 0;
  /* Another thread may have given the number to another file and back meanwhile. */
  const bool granted = backing >= 0 && message.mount == mount->id &&
                       message.slot < ORDERFS_BOARD_SLOTS && message.inode == description.inode;
  if (granted) holding->users |= LIVE;
  unpin_lease(fd);
  return granted;
}

void forget_leases(void) {
  for (int fd = 0; fd < holdings_end; ++fd) {
    if (holdings[fd].users == 0) continue;
    holdings[fd].users = USER;
    unpin_lease(fd);
  }
  holdings_end = leases_held = 0;
}
