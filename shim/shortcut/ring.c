#include "shim/shortcut/ring.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "shim/mount.h"
#include "shim/next.h"
#include "shim/shortcut/process.h"

_Static_assert(sizeof(struct orderfs_part) == sizeof(struct iovec), "the kernel reads the parts");

enum { CALLS_AFTER_A_REFUSED_RING = 1024 };

static OF_THREAD struct own_ring own_rings[MOST_MOUNTS];
static OF_THREAD unsigned calls_without_ring;
static pthread_key_t thread_end;
static bool sees_thread_ends;

static void unmap_ring(struct own_ring* ring) {
  struct orderfs_ring* shared = ring->shared;
  *ring = (struct own_ring){0};
  atomic_signal_fence(memory_order_seq_cst);
  if (shared != NULL) munmap(shared, sizeof *shared);
}

static void unmap_rings(void* rings) {
  for (int place = 0; place < MOST_MOUNTS; ++place) unmap_ring((struct own_ring*)rings + place);
}

void prepare_rings(void) { sees_thread_ends = pthread_key_create(&thread_end, unmap_rings) == 0; }

static bool map_ring(int fd, struct own_ring* ring, uint64_t mount) {
  if (!sees_thread_ends || !owns_its_memory()) return false;
  unmap_ring(ring);
  struct orderfs_short_cut message = {.step = ORDERFS_STEP_RING};
  const int memory = fetch_descriptor(fd, &message);
  if (memory < 0) return false;
  void* shared =
      NEXT(mmap64)(NULL, sizeof *ring->shared, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  close_own(memory);
  if (shared == MAP_FAILED) return false;
  madvise(shared, sizeof *ring->shared, MADV_DONTFORK);
  *ring = (struct own_ring){.shared = shared, .mount = message.mount};
  pthread_setspecific(thread_end, own_rings);
  return message.mount == mount;
}

static bool has_room(const struct own_ring* ring) {
  return (uint32_t)(ring->events - SEE(ring->shared->taken)) < ORDERFS_RING_EVENTS;
}

struct own_ring* ring_for(int fd, const struct known_mount* mount, uint64_t* now) {
  struct own_ring* ring = &own_rings[mount->place];
  const bool mapped = ring->shared != NULL && ring->mount == mount->id;
  if (mapped && has_room(ring)) return ring;
  if (calls_without_ring > 0 && --calls_without_ring > 0) return NULL;
  if (mapped) {
    take_step(fd, &(struct orderfs_short_cut){.step = ORDERFS_STEP_DRAIN, .events = ring->events});
  }
  if (mapped ? !has_room(ring) : !map_ring(fd, ring, mount->id)) {
    calls_without_ring = CALLS_AFTER_A_REFUSED_RING;
    return NULL;
  }
  *now = monotonic_now();
  return ring;
}

static struct orderfs_event* present_event(const struct own_ring* ring) {
  return &ring->shared->events[ring->events % ORDERFS_RING_EVENTS];
}

static uint64_t state_of(const struct own_ring* ring, enum orderfs_phase phase) {
  return ORDERFS_STATE(ring->events, ring->calls, phase);
}

static void set_phase(struct own_ring* ring, enum orderfs_phase phase) {
  __atomic_store_n(&ring->shared->state, state_of(ring, phase), __ATOMIC_RELEASE);
}

void show_call(struct own_ring* ring, struct orderfs_event event, const struct iovec* parts,
               int count) {
  /* The daemon may be copying the call before, and has to notice that it has ended. */
  atomic_thread_fence(memory_order_release);
  event.number = ring->events;
  *present_event(ring) = event;
  for (int i = 0; i < count; ++i) {
    ring->shared->parts[i] = (struct orderfs_part){(uintptr_t)parts[i].iov_base, parts[i].iov_len};
  }
  ++ring->calls;
  __atomic_store_n(&ring->shared->state, state_of(ring, ORDERFS_PHASE_TRYING), __ATOMIC_SEQ_CST);
}

void drop_call(struct own_ring* ring) { set_phase(ring, ORDERFS_PHASE_IDLE); }

void run_call(struct own_ring* ring) { set_phase(ring, ORDERFS_PHASE_RUNNING); }

bool was_overtaken(const struct own_ring* ring) {
  return SEE(ring->shared->overtaken) == ORDERFS_STATE_CALL(state_of(ring, ORDERFS_PHASE_RUNNING));
}

void finish_call(struct own_ring* ring, uint64_t start, int error) {
  struct orderfs_event* event = present_event(ring);
  NOTE(event->duration, monotonic_now() - start);
  NOTE(event->error, error);
  ++ring->events;
  set_phase(ring, ORDERFS_PHASE_IDLE);
}

void interrupt_transfer(void) {
  for (const struct own_ring* ring = own_rings; ring < own_rings + MOST_MOUNTS; ++ring) {
    if (ring->shared == NULL) continue;
    const uint64_t state = SEE(ring->shared->state);
    const struct orderfs_event* event =
        &ring->shared->events[ORDERFS_STATE_EVENTS(state) % ORDERFS_RING_EVENTS];
    if (ORDERFS_STATE_PHASE(state) == ORDERFS_PHASE_IDLE || event->length == 0) continue;
    __atomic_or_fetch(&ring->shared->parts[0].length, ORDERFS_PART_SPOILT, __ATOMIC_SEQ_CST);
    __atomic_store_n(&ring->shared->state, state | ORDERFS_PHASE_INTERRUPTED, __ATOMIC_RELEASE);
  }
}

void forget_rings(void) {
  memset(own_rings, 0, sizeof own_rings);
  calls_without_ring = 0;
}

void replace_rings_by_blanks(void) {
  for (const struct own_ring* ring = own_rings; ring < own_rings + MOST_MOUNTS; ++ring) {
    if (ring->shared == NULL) continue;
    NEXT(mmap64)
    (ring->shared, sizeof *ring->shared, PROT_READ | PROT_WRITE,
     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  }
}
