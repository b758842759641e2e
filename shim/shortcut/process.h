/* What the short cut has to know about the process in which it runs. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

/* For memory that the daemon shares, and for our own hints. */
#define SEE(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define NOTE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define OF_THREAD __thread __attribute__((tls_model("initial-exec")))

/* Allows the short cut in a new program or in a child of fork(). */
void begin_process(void);
/* False before that, and so in a child that was made behind the C library's back. */
bool has_begun(void);
/* False also in a child of vfork(), which has our memory and not our descriptors. A system call. */
bool owns_its_memory(void);

void note_new_thread(void);
bool has_one_thread(void);

/*
 * A fault in a mapping of the mount needs the daemon, which may need a lock of the backing file. So
 * a transfer to or from such memory must not hold that lock.
 */
void note_mapping(const void* start, size_t length);
bool may_be_mapped(const struct iovec* part);

uint64_t monotonic_now(void);
