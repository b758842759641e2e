// The HTML around the data: its styles and scripts, which are built into the program.
#pragma once

#include <string>

#include "base/output.h"

namespace orderfs::stats::report {

void begin_html(Output& output);
// `json` has no '<' in it.
void add_html_data(Output& output, std::string_view id, std::string_view json);
void end_html(Output& output);

}  // namespace orderfs::stats::report
