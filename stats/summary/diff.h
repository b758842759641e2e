// Two results folders side by side: what differs in their experiments, and how each arm that they
// share fared.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace orderfs::stats {

enum class DiffFormat : bool { text, json };

struct ResultsDiff {
  std::string text;
  bool holds = true;  // all that was required
};

// `require` binds each arm of A's, as B has it. Throws UsageError and Error.
ResultsDiff diff_results(const std::filesystem::path& a, const std::filesystem::path& b,
                         DiffFormat format, const std::vector<std::string>& require = {});

}  // namespace orderfs::stats
