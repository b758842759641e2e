// The parts of summary.txt after its verdicts, in their order.
#pragma once

#include "stats/format/text_layout.h"
#include "stats/results/results.h"

namespace orderfs::stats {

inline constexpr std::size_t kMailWidth = 72;

// The machine, the data, the load, the versions and the command.
void show_setup(const Results& results, TextLayout& page);
// Each once, however many runs it concerns.
void show_caveats(const Results& results, TextLayout& page);
void show_tables(const Results& results, TextLayout& page);

}  // namespace orderfs::stats
