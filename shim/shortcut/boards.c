#include "shim/shortcut/boards.h"

#include <linux/futex.h>
#include <sys/mman.h>

#include "shim/mount.h"
#include "shim/next.h"
#include "shim/shortcut/process.h"

/* A device's number may pass to a new mount, so a refusal is not for ever. */
enum { LOOKS_A_REFUSAL_LASTS = 64 };

static struct known_mount known_mounts[MOST_MOUNTS];
static atomic_flag meeting = ATOMIC_FLAG_INIT; /* nobody waits for it: the slow way is open */
static uint64_t refused_device;
static unsigned refusal_left;

bool daemon_lives(const struct orderfs_board* board) {
  return (SEE(board->daemon) & FUTEX_TID_MASK) != 0;
}

static struct known_mount* find_mount(uint64_t device) {
  for (struct known_mount* mount = known_mounts; mount < known_mounts + MOST_MOUNTS; ++mount) {
    if (mount->device == device && daemon_lives(mount->board)) return mount;
  }
  return NULL;
}

static bool map_board(int fd, struct known_mount* mount) {
  struct orderfs_short_cut message = {.step = ORDERFS_STEP_BOARD};
  const uint64_t before = monotonic_now();
  const int memory = fetch_descriptor(fd, &message);
  if (memory < 0) return false;
  const bool clocks_agree = before <= message.now && message.now <= monotonic_now();
  const int flags = mount->board != NULL ? MAP_SHARED | MAP_FIXED : MAP_SHARED;
  void* board = clocks_agree ? NEXT(mmap64)((void*)mount->board, sizeof *mount->board, PROT_READ,
                                            flags, memory, 0)
                             : MAP_FAILED;
  close_own(memory);
  if (board == MAP_FAILED) return false;
  if (mount->board == NULL) mount->board = board;
  mount->id = message.mount;
  return true;
}

static struct known_mount* meet_mount(int fd, uint64_t device) {
  if (device == refused_device && --refusal_left > 0) return NULL;
  struct known_mount* mount = find_mount(device);
  if (mount != NULL) return mount;
  for (unsigned place = 0; place < MOST_MOUNTS; ++place) {
    mount = &known_mounts[place];
    if (mount->device != 0 && daemon_lives(mount->board)) continue;
    mount->device = 0;
    if (!on_mount(fd) || !owns_its_memory() || !map_board(fd, mount)) break;
    mount->place = place;
    mount->device = device;
    refused_device = 0;
    return mount;
  }
  refused_device = device;
  refusal_left = LOOKS_A_REFUSAL_LASTS;
  return NULL;
}

const struct known_mount* mount_of(int fd, uint64_t device) {
  const struct known_mount* mount = find_mount(device);
  if (mount != NULL || atomic_flag_test_and_set(&meeting)) return mount;
  mount = meet_mount(fd, device);
  atomic_flag_clear(&meeting);
  return mount;
}

void unlock_boards(void) { atomic_flag_clear(&meeting); }
