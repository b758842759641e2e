// One self-contained HTML file about some traces, or about a results folder; or its headline
// picture as SVG.
//
// Each trace is read once into a Recording, whose size is bounded by its share of the report. The
// report carries each run as JSON, which its scripts (web/) parse and draw only when it is shown.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/output.h"
#include "base/units.h"
#include "stats/analysis/source.h"

namespace orderfs::stats::report {

enum class Format : std::uint8_t { html, svg };

struct Options {
  Selection selection;
  Bytes data_limit = 8 * kMiB;  // for all runs together
  Format format = Format::html;
};

// Returns what the user should know about the report, a line each. Throws Error.
std::vector<std::string> write(const std::vector<std::filesystem::path>& inputs,
                               const Options& options, Output& output);

}  // namespace orderfs::stats::report
