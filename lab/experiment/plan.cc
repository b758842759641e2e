#include "lab/experiment/plan.h"

#include <algorithm>
#include <cassert>
#include <map>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/toml_file.h"
#include "lab/experiment/assumptions.h"
#include "lab/experiment/key_layers.h"
#include "lab/experiment/read_metrics.h"
#include "lab/experiment/rerun.h"
#include "lab/spec/read_spec.h"

namespace orderfs::lab {
namespace {

constexpr int kExperimentVersion = 1;

RunSpec spec_at(const KeyLayers& layers, const stats::Guesses& machine,
                const std::vector<std::string>& point, const std::vector<DefinedKey>& arm_keys,
                NamedFiles& files) {
  Keys keys = layers.keys_at(machine, point, arm_keys);
  return read_spec(keys, files);
}

// Also tries each end and word, so that a mistake shows before some later repeat meets it.
std::vector<stats::Guesses> assumed_machines(const KeyLayers& layers, const stats::Results& outline,
                                             int seed, NamedFiles& files) {
  if (layers.assumed.empty()) return {{}};
  const auto warily = [](const std::string&, const std::string&) { return false; };
  const stats::Guesses middle = draw_machines(outline.assumptions, 1, seed, warily).front();
  const auto plan_with = [&](const std::string& key, const std::string& value) {
    stats::Guesses machine = middle;
    machine[key].value = value;
    spec_at(layers, machine, layers.values_at(0), layers.by_arm.front(), files);
  };
  for (const DefinedKey& key : layers.assumed) {
    for (const std::string& value : key.values) plan_with(key.key, value);
  }
  return draw_machines(outline.assumptions, outline.repeats, seed,
                       [&](const auto& key, const auto& value) {
                         try {
                           plan_with(key, value);
                           return true;
                         } catch (const UsageError&) {
                           return false;
                         }
                       });
}

// Sets the plan's assumptions, its machines, and the spec of each arm at each point on each.
void add_specs(const KeyLayers& layers, int seed, NamedFiles& files, Plan& plan) {
  stats::Results& outline = plan.outline;
  outline.assumptions.clear();
  for (const DefinedKey& key : layers.assumed) outline.assumptions.push_back(read_assumption(key));
  plan.machines = assumed_machines(layers, outline, seed, files);
  plan.specs.clear();
  for (const stats::Guesses& machine : plan.machines) {
    for (const std::vector<std::string>& point : outline.points) {
      std::vector<RunSpec>& specs = plan.specs.emplace_back();
      for (const auto& arm_keys : layers.by_arm)
        specs.push_back(spec_at(layers, machine, point, arm_keys, files));
    }
  }
}

bool all_on_wall_clock(const Plan& plan) {
  return std::ranges::all_of(plan.specs, [](const std::vector<RunSpec>& arms) {
    return std::ranges::count(arms, ClockKind::virtual_time, &RunSpec::clock) == 0;
  });
}

// Each is said once, with the first place where it holds unless it holds everywhere.
std::vector<std::string> idle_setting_warnings(const Plan& plan) {
  std::map<std::string, std::vector<std::string>> places;
  for (int row = 0; row < std::ssize(plan.specs); ++row) {
    for (int arm = 0; arm < std::ssize(plan.specs[row]); ++arm) {
      for (const std::string& text : plan.specs[row][arm].idle_settings) {
        places[text].push_back(plan.label(row, arm));
      }
    }
  }
  std::vector<std::string> warnings;
  for (const auto& [text, labels] : places) {
    std::string place = "[machine]";
    if (labels.size() < plan.specs.size() * plan.outline.arms.size()) {
      place += " of arm " + labels.front();
      if (labels.size() > 1) place += fmt::format(" and {} more", labels.size() - 1);
    }
    warnings.push_back(fmt::format("in {}: {}", place, text));
  }
  return warnings;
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
                        repeat, job, outline.assumptions.empty() ? 0 : repeat - 1,
                        seed + repeat - 1});
      }
    }
  }
  return runs;
}

}  // namespace

std::string Plan::label(int row, int arm) const {
  if (outline.swept.empty()) return outline.arms[arm];
  return fmt::format("{} ({})", outline.arms[arm],
                     outline.point_label(row % static_cast<int>(outline.points.size())));
}

Definition load_definition(const std::string& name_or_path) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : shipped_experiments()) {
    names.push_back(std::filesystem::path(file.name).stem());
    if (names.back() != name_or_path) continue;
    Definition definition = parse_definition(file.content, file.name);
    definition.recipe.experiment = name_or_path;
    return definition;
  }
  if (std::optional<Definition> rerun = load_rerun(name_or_path)) return *std::move(rerun);
  std::error_code ignored;
  if (!std::filesystem::exists(name_or_path, ignored)) {
    const std::string hint = suggestion(name_or_path, names);
    throw UsageError("'{}' is neither a shipped experiment nor a file{}", name_or_path,
                     hint.empty() ? "; see orderfs run --list" : hint);
  }
  return parse_definition(read_file(name_or_path, kLargestTomlFile), name_or_path);
}

Plan make_plan(const Definition& definition) {
  KeyLayers layers(definition);
  const WholeSpec whole = layers.whole.read(KeyScope::whole).whole;
  if (whole.version > kExperimentVersion) {
    layers.whole.reject("version", "is newer than this orderfs; upgrade to run it");
  }
  layers.check(definition);

  Plan plan{.outline = {.name = definition.name,
                        .title = whole.title,
                        .note = whole.note,
                        .arms = definition.arms,
                        .repeats = whole.repeats},
            .source = definition.source};
  stats::Results& outline = plan.outline;
  for (const DefinedKey& key : layers.swept) outline.swept.push_back(key.key);
  const std::size_t points = layers.count_points(outline.repeats);
  const int seed = whole.seed;

  NamedFiles files{.directory = definition.directory,
                   .origin = definition.recipe.directory,
                   .copies = definition.recipe.copies};
  if (outline.arms.empty()) {
    // A misspelt [arms] is better reported as that.
    layers.assumed.clear();
    spec_at(layers, {}, layers.values_at(0), {}, files);
    throw UsageError("{} has no arms; add an [arms.NAME] table for each", definition.name);
  }
  for (std::size_t point = 0; point < points; ++point)
    outline.points.push_back(layers.values_at(point));
  add_specs(layers, seed, files, plan);
  // On the wall clock the CPUs are the host's, and a range over modelled ones would be mere noise.
  const auto about_cpus = [](const DefinedKey& key) { return key.key.starts_with("cpu."); };
  if (all_on_wall_clock(plan) && std::erase_if(layers.assumed, about_cpus) > 0)
    add_specs(layers, seed, files, plan);
  plan.warnings = idle_setting_warnings(plan);
  plan.runs = order_runs(outline, seed);
  assert(plan.runs.size() == points * outline.arms.size() * outline.repeats);

  outline.metrics = read_metrics(definition, plan);
  outline.implied = implied_keys(plan);
  record_recipe(definition, files, plan);
  return plan;
}

}  // namespace orderfs::lab
