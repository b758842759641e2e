#include "shim/shortcut/scout.h"

#include <fcntl.h>
#include <unistd.h>

#include "shim/mount.h"
#include "shim/next.h"
#include "shim/shortcut/leases.h"
#include "shim/shortcut/process.h"
#include "shim/shortcut/ring.h"

/* In calls. None has a factor in common with a likely pattern of calls. */
enum { SHORT_WAIT = 6, MIDDLE_WAIT = 60, LONG_WAIT = 508 };
/* A lease costs about as much as this many calls by FUSE. */
enum { CALLS_BEFORE_ASKING = 3, CACHED_READS_BEFORE_ASKING = 16 };

struct sighting {
  uint16_t wait;          /* calls until the next look */
  uint16_t wait_to_share; /* the same, for calls that only have to keep out of a writer's way */
  uint16_t gainful_calls;
  uint16_t refusals;
  const uint32_t* others; /* on the board: not 0 once another descriptor has a lease of the file */
};

static struct sighting sightings[MOST_DESCRIPTORS];

static bool count_down(uint16_t* calls) {
  const uint16_t left = SEE(*calls);
  if (left > 0) NOTE(*calls, left - 1);
  return left == 0;
}

bool is_time_to_look(int fd, enum use use) {
  struct sighting* sighting = &sightings[fd];
  if (!count_down(&sighting->wait)) return false;
  const uint32_t* others = SEE(sighting->others);
  return use == WRITING || others == NULL || SEE(*others) != 0 ||
         count_down(&sighting->wait_to_share);
}

static bool look_again_after(int fd, unsigned calls) {
  NOTE(sightings[fd].wait, calls);
  return false;
}

static bool ask_for_lease(int fd, const struct known_mount* mount, struct description description) {
  struct sighting* sighting = &sightings[fd];
  uint64_t now = 0;
  if (ring_for(fd, mount, &now) != NULL && obtain_lease(fd, mount, description)) {
    NOTE(sighting->refusals, 0);
    return true;
  }
  const unsigned refusals = SEE(sighting->refusals);
  NOTE(sighting->refusals, refusals + 1);
  return look_again_after(fd, refusals < 4 ? SHORT_WAIT << refusals : LONG_WAIT);
}

bool look_for_lease(int fd, enum use use, off64_t offset, size_t length) {
  struct sighting* sighting = &sightings[fd];
  yield_descriptors(fd);
  struct statx status;
  const uint64_t device = examine(fd, &status);
  const bool may_be_fuse = may_be_on_mount(device, &status);
  const struct known_mount* mount = may_be_fuse ? mount_of(fd, device) : NULL;
  if (mount == NULL) return look_again_after(fd, may_be_fuse ? MIDDLE_WAIT : LONG_WAIT);
  const struct orderfs_board* board = mount->board;
  if (!SEE(board->open)) return look_again_after(fd, MIDDLE_WAIT);

  const int flags = NEXT(fcntl64)(fd, F_GETFL);
  if (flags < 0 || (flags & O_PATH) != 0) return look_again_after(fd, LONG_WAIT);
  if (use != SYNCING) {
    if (offset == AT_POSITION) offset = NEXT(lseek64)(fd, 0, SEEK_CUR);
    const bool appends = use == WRITING && (flags & O_APPEND) != 0;
    if (appends || offset + length > status.stx_size) return look_again_after(fd, SHORT_WAIT);
  }

  /*
   * The kernel serves its cached reads as fast as the host would, but has to fetch each page first.
   * A program that can only read, such as a backup, is no reason to drop those pages.
   */
  const uint32_t* others = &board->leased_files[status.stx_ino % ORDERFS_BOARD_BUCKETS];
  const bool cached_read = use == READING && !board->reads_traced && (flags & O_DIRECT) == 0;
  const bool gains = cached_read ? (flags & O_ACCMODE) == O_RDWR : use != SYNCING;
  const int enough = cached_read ? CACHED_READS_BEFORE_ASKING : CALLS_BEFORE_ASKING;
  if (SEE(*others) == 0 && !gains) {
    NOTE(sighting->others, others);
    NOTE(sighting->wait_to_share, use == READING ? LONG_WAIT : SHORT_WAIT);
    return false;
  }
  if (SEE(*others) == 0 && SEE(sighting->gainful_calls) + 1 < enough) {
    NOTE(sighting->gainful_calls, SEE(sighting->gainful_calls) + 1);
    return false;
  }
  return ask_for_lease(fd, mount, (struct description){device, status.stx_ino, flags});
}

void forget_sightings(int fd) {
  struct sighting* sighting = &sightings[fd];
  NOTE(sighting->wait, 0);
  NOTE(sighting->gainful_calls, 0);
  NOTE(sighting->refusals, 0);
  NOTE(sighting->others, NULL);
}
