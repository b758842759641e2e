// The JSON that a report holds for each run. web/types.d.ts declares its shape.
#pragma once

#include <string>

#include "stats/report/axes.h"
#include "stats/report/subject.h"

namespace orderfs::stats::report {

// A run's plots and tables. Its settings are given where they differ from `common`.
std::string run_data(const Subject& subject, const Axes& axes, const Detail& detail,
                     const TextMap& common);

// Those of the machine, the server and the host, and what the run assumed.
TextMap settings_of(const Subject& subject);

}  // namespace orderfs::stats::report
