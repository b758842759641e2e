// Takes a number from a program's output.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace orderfs::lab {

// `pattern` is an ECMAScript regular expression with one group, which is looked for line by line.
// Each drawing of a line that is redrawn counts as one. Returns that group of the last line that
// matches. Throws UsageError for a bad pattern, whatever the output, and Error if the group is no
// number.
std::optional<double> find_figure(const std::string& pattern, std::string_view output);

}  // namespace orderfs::lab
