// A finding in words, and what to try against it.
#pragma once

#include "stats/explain/finding.h"

namespace orderfs::stats::explain {

// What the server says of a stall, by its log or its marks. Each is empty if it says nothing.
struct Testimony {
  std::string checkpoint_cause;  // of the finding's checkpoint: "time", "wal", "immediate", ...
  std::string vacuumed;          // the table of an autovacuum that was under way
  std::string lock;              // "process 12 still waiting for ShareLock on transaction 7"
};

struct Circumstances {
  const Catalog& catalog;
  const Summary& summary;
  const postgres::RelationNames& names;
  Testimony testimony;
};

// Fills in the cause, who and the limit, and adds the sentences about them.
void describe(const Finding& finding, const Circumstances& known, Episode& episode);

std::vector<std::string> advise(const Finding& finding, const Circumstances& known);

}  // namespace orderfs::stats::explain
