/*
 * The server seeds random(), ANALYZE's sample and much else from OpenSSL or /dev/urandom. On the
 * clock those bytes follow from the run's seed, so that the run repeats. They are no secret, and
 * only the server gets them.
 */
#include <string.h>
#include <sys/random.h>

#include "clock/preload/participant.h"

/* SplitMix64. */
static uint64_t next_random(void) {
  uint64_t bits = page->random += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

bool fill_from_seed(void* buffer, size_t size) {
  if (!on_clock() || !self->charged) return false;
  for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
    const uint64_t bits = next_random();
    memcpy((char*)buffer + done, &bits, size - done < sizeof bits ? size - done : sizeof bits);
  }
  return true;
}

WRAPPER int RAND_bytes(unsigned char* buffer, int size) {
  if (size < 0) return 0;
  if (fill_from_seed(buffer, size)) return 1;
  /* An OpenSSL that came by dlopen is out of dlsym's reach. */
  if (REAL(RAND_bytes) == NULL) return getrandom(buffer, size, 0) == size;
  return REAL(RAND_bytes)(buffer, size);
}
