/*
 * The server seeds random(), ANALYZE's sample and much else from OpenSSL or /dev/urandom. On the
 * clock those bytes follow from the run's seed, so that the run repeats. They are no secret, and
 * only the server gets them.
 */
#ifndef ORDERFS_CLOCK_RANDOM_H
#define ORDERFS_CLOCK_RANDOM_H

#include <stdbool.h>
#include <stddef.h>

/* False if the caller is to have real random bytes. */
bool fill_from_seed(void* buffer, size_t size);

#endif
