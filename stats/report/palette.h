// The colours of the roles, for the page and for the headline picture.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "stats/report/subject.h"

namespace orderfs::stats::report {

// Names, as Cloud::name() gives them, with their colours. Later ones are drawn over earlier ones.
using Palette = std::vector<std::pair<std::string, std::string>>;
Palette actor_colours(const std::vector<Subject>& subjects);

}  // namespace orderfs::stats::report
