// All that a report keeps of one trace.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "stats/analysis/catalog.h"
#include "stats/analysis/source.h"
#include "stats/analysis/summary.h"
#include "stats/explain/explain.h"
#include "stats/report/clouds.h"
#include "stats/report/time_bins.h"

namespace orderfs::stats::report {

// How much of a run fits in its share of the report.
struct Detail {
  explicit Detail(Bytes share);

  Bytes size;
  std::size_t points;
  std::size_t bins;
  std::size_t checkpoints;
  std::size_t notes;
  std::size_t stalls;  // of each kind
};

struct Recording {
  // Counts, by the upper bound of their class.
  using Classes = std::map<double, std::uint64_t>;
  struct Note {
    Time time;
    std::string text;
  };
  struct File {
    Catalog::File file;  // under its last name
    std::string label;   // its relation's name, if known
  };

  Recording(Time from, Time to, const Detail& detail)
      : begin(from), end(to), clouds(detail.points), time_bins(from, to, detail.bins) {}

  Time begin;
  Time end;
  Summary summary;
  Explanation explanation;  // empty for a shrunken run, whose stalls do not convert
  Clouds clouds;
  TimeBins time_bins;
  std::vector<postgres::Checkpoint> phases;  // also of checkpoints that are only partly inside
  std::vector<Note> notes;                   // users' marks, changes of settings, faults
  std::uint64_t notes_left_out = 0;
  std::map<FileId, File> files;  // those that the clouds name
  Classes seeks;                 // of the data device's reads and writes, in bytes
  Classes wal_flushes;           // in seconds
  Classes other_syncs;
};

// Of the source's window. Throws Error.
Recording record(const Source& source, const Detail& detail, bool explained = true);

}  // namespace orderfs::stats::report
