// The HTML around the data: styles, dygraphs and the page's own scripts, all built into the
// program.
#pragma once

#include <string>

#include "base/output.h"

namespace orderfs::stats::report {

void begin_page(Output& output);
// `json` has no '<' in it.
void add_page_data(Output& output, std::string_view id, std::string_view json);
void end_page(Output& output);

}  // namespace orderfs::stats::report
