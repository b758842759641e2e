// The JSON in the page. page/types.d.ts declares its shape.
#pragma once

#include <string>
#include <vector>

#include "stats/report/axes.h"
#include "stats/report/subject.h"

namespace orderfs::stats::report {

// What every view needs: the experiment, a line for each run, and the axes. `results` may be null.
std::string index_data(const std::string& title, const Results* results,
                       const std::vector<Subject>& subjects, const Axes& axes);

// A run's plots and tables. Its settings are given where they differ from `common`.
std::string run_data(const Subject& subject, const Axes& axes, const Detail& detail,
                     const TextMap& common);

// Those of the machine, the server and the host.
TextMap settings_of(const Subject& subject);

}  // namespace orderfs::stats::report
