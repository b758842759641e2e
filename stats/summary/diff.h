// Two results folders side by side: what differs in their experiments, and how each arm that they
// share fared.
#pragma once

#include <filesystem>
#include <string>

namespace orderfs::stats {

enum class DiffFormat : bool { text, json };

// Throws Error.
std::string diff_results(const std::filesystem::path& a, const std::filesystem::path& b,
                         DiffFormat format);

}  // namespace orderfs::stats
