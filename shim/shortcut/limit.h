/* Whether a lease's limit covers a transfer, and how to have it raised (control/short_cut.h). */
#ifndef ORDERFS_SHIM_LIMIT_H
#define ORDERFS_SHIM_LIMIT_H

#include "shim/shortcut/leases.h"

struct need {
  uint64_t end;
  bool sync;
};

bool covers(const struct lease* lease, struct need need);
/* Waits for a clearing that is under way, or if `may_clear`, starts one. Returns as covers(). */
bool raise_limit(int fd, struct lease* lease, struct need need, bool may_clear);

#endif
