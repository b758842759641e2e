#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "lab/replay/replay.h"

namespace orderfs::lab {
namespace {

constexpr std::size_t kMostVariants = 256;

// The routes and a route's paths are lists themselves, and a profile's file name may hold a comma.
std::vector<std::string> listed_values(const scheduler::Assignment& option) {
  std::error_code ignored;
  const std::string key = lower(option.key);
  if (key == "routes" || key.ends_with(".paths") ||
      (key.ends_with("profile") && std::filesystem::exists(option.value, ignored))) {
    return {option.value};
  }
  std::vector<std::string> values = split_list(option.value);
  if (values.size() != split(option.value, ',').size()) {
    throw UsageError("{}={} has an empty value", option.key, option.value);
  }
  for (const std::string& value : values) {
    if (value.size() > 1 && value[0] == '0' && value[1] >= '0' && value[1] <= '9' &&
        !key.ends_with("profile") && values.size() > 1) {
      throw UsageError("{}={} is read as a list; write a number with no comma", option.key,
                       option.value);
    }
  }
  return values;
}

template <typename Choose>
void multiply(std::vector<ReplayVariant>& variants, const scheduler::Assignment& option,
              Choose choose) {
  const std::vector<std::string> values = listed_values(option);
  if (variants.size() * values.size() > kMostVariants) {
    throw UsageError("the lists ask for more than {} replays; shorten them", kMostVariants);
  }
  std::vector<ReplayVariant> product;
  for (const ReplayVariant& variant : variants) {
    for (const std::string& value : values) {
      ReplayVariant& chosen = product.emplace_back(variant);
      choose(chosen, value);
      if (values.size() == 1) continue;
      chosen.name +=
          fmt::format("{}{}={}", chosen.name.empty() ? "" : " ", lower(option.key), value);
    }
  }
  variants = std::move(product);
}

}  // namespace

std::vector<ReplayVariant> replay_variants(const std::string& profiles,
                                           const std::vector<std::string>& assignments,
                                           const std::string& what_ifs) {
  std::vector<scheduler::Assignment> options;
  if (!profiles.empty()) options.push_back({"profile", profiles});
  for (const std::string& text : assignments) options.push_back(scheduler::parse_assignment(text));

  std::vector<ReplayVariant> variants(1);
  for (const scheduler::Assignment& option : options) {
    multiply(variants, option, [&](ReplayVariant& variant, const std::string& value) {
      variant.pinned.push_back({option.key, value});
    });
  }
  if (!what_ifs.empty()) {
    multiply(variants, {"what-if", what_ifs}, [](ReplayVariant& variant, const auto& value) {
      variant.what_if = parse_what_if(value);
    });
  }
  for (ReplayVariant& variant : variants)
    variant.pinned = scheduler::expand_profiles(variant.pinned);
  if (variants.size() == 1) variants.front().name = "replayed";
  return variants;
}

std::filesystem::path variant_path(const std::filesystem::path& output,
                                   const ReplayVariant& variant) {
  std::string name = variant.name;
  std::replace(name.begin(), name.end(), ' ', '-');
  std::replace(name.begin(), name.end(), '/', '_');
  return output.parent_path() / (output.stem().string() + "-" + name + output.extension().string());
}

}  // namespace orderfs::lab
