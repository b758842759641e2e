#include "lab/experiment/plan.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "lab/experiment/read_spec.h"

namespace orderfs::lab {
namespace {

constexpr int kExperimentVersion = 1;
constexpr std::size_t kMostRuns = 100'000;

// An experiment's keys, by whom they apply to.
struct KeyLayers {
  Keys whole;  // the experiment as such
  std::vector<DefinedKey> common;
  std::vector<DefinedKey> swept;
  std::vector<std::vector<DefinedKey>> by_arm;
};

void add_arm_key(const Definition& definition, const DefinedKey& key, KeyLayers& layers) {
  const std::string rest = key.key.substr(std::string_view("arms.").size());
  const std::size_t dot = rest.find('.');
  const std::string name = rest.substr(0, dot);
  const auto arm = std::find(definition.arms.begin(), definition.arms.end(), name);
  if (arm == definition.arms.end() || dot == std::string::npos) {
    throw UsageError("{}: {} belongs to no [arms.NAME] table{}", key.origin, key.key,
                     suggestion(name, definition.arms));
  }
  layers.by_arm[arm - definition.arms.begin()].push_back(
      {rest.substr(dot + 1), key.values, key.origin});
}

KeyLayers split_into_layers(const Definition& definition) {
  const std::set<std::string> whole{"version", "title", "note", "repeats", "seed"};
  KeyLayers layers;
  layers.by_arm.resize(definition.arms.size());
  for (const DefinedKey& key : definition.keys) {
    if (whole.contains(key.key)) {
      layers.whole.put(key);
    } else if (key.key.starts_with("sweep.")) {
      layers.swept.push_back({key.key.substr(key.key.find('.') + 1), key.values, key.origin});
    } else if (key.key.starts_with("arms.")) {
      add_arm_key(definition, key, layers);
    } else {
      // Spelling is checked per run, where the keys of the whole experiment are not known.
      const std::string hint = suggestion(key.key, std::vector(whole.begin(), whole.end()));
      if (key.key.find('.') == std::string::npos && !hint.empty()) {
        throw UsageError("{}: unknown key '{}'{}", key.origin, key.key, hint);
      }
      layers.common.push_back(key);
    }
  }
  return layers;
}

void check_arms(const Definition& definition, const KeyLayers& layers) {
  for (std::size_t arm = 0; arm < definition.arms.size(); ++arm) {
    const std::string& name = definition.arms[arm];
    if (!is_plain_name(name)) {
      throw UsageError("name the arm '{}' with letters, digits, - and _ only", name);
    }
    for (const DefinedKey& key : layers.by_arm[arm]) {
      for (const DefinedKey& swept : layers.swept) {
        if (key.key != swept.key) continue;
        throw UsageError("{}: the arm {} sets {}, which is swept", key.origin, name, key.key);
      }
    }
  }
}

// Every combination, with the last key changing fastest.
std::vector<std::vector<std::string>> sweep_points(const std::vector<DefinedKey>& swept,
                                                   std::size_t runs_per_point) {
  std::vector<std::vector<std::string>> points(1);
  for (const DefinedKey& key : swept) {
    if (points.size() * key.values.size() * runs_per_point > kMostRuns) {
      throw UsageError("{}: the sweep has more than {} runs", key.origin, kMostRuns);
    }
    std::vector<std::vector<std::string>> longer;
    for (const auto& point : points) {
      for (const std::string& value : key.values) longer.emplace_back(point).push_back(value);
    }
    points = std::move(longer);
  }
  return points;
}

// A whole repeat comes before the next, so that an unfinished sweep has every point. Arms swap
// their order each repeat, which cancels a steady drift of the host.
std::vector<PlannedRun> order_runs(const stats::Results& outline, std::uint64_t seed) {
  const int arms = static_cast<int>(outline.arms.size());
  std::vector<PlannedRun> runs;
  int job = 0;
  for (int repeat = 1; repeat <= outline.repeats; ++repeat) {
    for (int point = 0; point < std::ssize(outline.points); ++point) {
      ++job;
      const std::string place = outline.swept.empty() ? "" : fmt::format("p{}-", point + 1);
      for (int turn = 0; turn < arms; ++turn) {
        const int arm = repeat % 2 == 1 ? turn : arms - 1 - turn;
        runs.push_back({fmt::format("{}{}-{}", place, outline.arms[arm], repeat), point, arm,
                        repeat, job, seed + repeat - 1});
      }
    }
  }
  return runs;
}

}  // namespace

std::string Plan::label(int point, int arm) const {
  if (outline.swept.empty()) return outline.arms[arm];
  return fmt::format("{} ({})", outline.arms[arm], outline.point_label(point));
}

Plan make_plan(const Definition& definition) {
  KeyLayers layers = split_into_layers(definition);
  if (layers.whole.integer("version", 1, 1, 1'000'000) > kExperimentVersion) {
    layers.whole.reject("version", "is newer than this orderfs; upgrade to run it");
  }
  check_arms(definition, layers);

  Plan plan{.outline = {.name = definition.name,
                        .title = layers.whole.text("title"),
                        .note = layers.whole.text("note"),
                        .arms = definition.arms,
                        .repeats = layers.whole.integer("repeats", 3, 1, 1000)},
            .source = definition.source};
  stats::Results& outline = plan.outline;
  for (const DefinedKey& key : layers.swept) outline.swept.push_back(key.key);
  outline.points = sweep_points(layers.swept, outline.arms.size() * outline.repeats);

  NamedFiles files{definition.directory};
  if (outline.arms.empty()) {
    // A misspelt [arms] is better reported as that.
    Keys keys;
    for (const DefinedKey& key : layers.common) keys.put(key);
    read_spec(keys, files);
    throw UsageError("{} has no arms; add an [arms.NAME] table for each", definition.name);
  }
  for (const auto& point : outline.points) {
    std::vector<RunSpec>& specs = plan.specs.emplace_back();
    for (const auto& arm_keys : layers.by_arm) {
      Keys keys;
      for (const DefinedKey& key : layers.common) keys.put(key);
      for (std::size_t i = 0; i < point.size(); ++i) {
        keys.put({layers.swept[i].key, {point[i]}, layers.swept[i].origin});
      }
      for (const DefinedKey& key : arm_keys) keys.put(key);
      specs.push_back(read_spec(keys, files));
    }
  }
  plan.runs = order_runs(outline, layers.whole.integer("seed", 1, 0, 1'000'000'000));

  for (const DefinedKey& key : definition.keys) outline.definition[key.key] = key.text();
  for (const auto& [name, content] : files.content) outline.definition["file " + name] = content;
  return plan;
}

}  // namespace orderfs::lab
