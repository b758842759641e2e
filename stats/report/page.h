// The report as HTML: its data, amid the styles and scripts that are built into the program.
// web/types.d.ts declares the data's shape. The `results` of bare traces have no arms.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "base/output.h"
#include "stats/report/axes.h"
#include "stats/report/subject.h"

namespace orderfs::stats::report {

// Thins the subjects' clouds until the data fits its limit.
void write_page(const Results& results, std::vector<Subject>& subjects, const Axes& axes,
                Bytes data_limit, Output& output);

// What every view needs: the experiment, a line for each run, and the axes.
nlohmann::json index_data(const Results& results, const std::vector<Subject>& subjects,
                          const Axes& axes);
nlohmann::json trade_off_data(const Results& results);
// A run's series and tables.
nlohmann::json run_data(const Results& results, const Subject& subject, const Detail& detail);
nlohmann::json clouds_data(const Subject& subject, const Axes& axes);

}  // namespace orderfs::stats::report
