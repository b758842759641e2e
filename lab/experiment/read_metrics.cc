#include "lab/experiment/read_metrics.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "stats/results/metrics.h"
#include "stats/verdict/requirement.h"

namespace orderfs::lab {
namespace {

constexpr std::string_view kMetricsKey = "measure.metrics";
constexpr std::size_t kMostMetrics = 50;

bool group_gives(const ClientGroup& group, const stats::Metric& metric) {
  if (!metric.group.empty() && metric.group != group.name) return false;
  if (metric.needs == stats::Needs::rate) return group.rate > 0;
  if (metric.needs == stats::Needs::latency_limit) return group.latency_limit > Duration::zero();
  return true;
}

bool run_gives(const RunSpec& spec, const stats::Metric& metric) {
  if (std::count(spec.named_figures.begin(), spec.named_figures.end(), metric.name) > 0)
    return true;
  if (!metric.known) return false;
  if (metric.needs == stats::Needs::recovery) return spec.measure.recovery;
  if (metric.needs == stats::Needs::clock) return spec.clock == ClockKind::virtual_time;
  const auto reports_tps = [](const TaskSpec& task) { return task.figures.contains(kTpsFigure); };
  if ((metric.name == "tps" || metric.name == "tps_full_size") &&
      std::any_of(spec.commands.begin(), spec.commands.end(), reports_tps)) {
    return true;
  }
  if (metric.needs == stats::Needs::nothing) return true;
  if (metric.needs == stats::Needs::requests) return !spec.machine.passthrough();
  return std::any_of(spec.groups.begin(), spec.groups.end(),
                     [&](const ClientGroup& group) { return group_gives(group, metric); });
}

bool plan_gives(const Plan& plan, const std::string& name) {
  const stats::Metric metric = stats::metric_named(name);
  return std::any_of(plan.specs.begin(), plan.specs.end(), [&](const auto& arms) {
    return std::any_of(arms.begin(), arms.end(),
                       [&](const RunSpec& spec) { return run_gives(spec, metric); });
  });
}

std::string why_not_given(const Plan& plan, const std::string& name) {
  const RunSpec& spec = plan.specs.front().front();
  const stats::Metric metric = stats::metric_named(name);
  if (metric.known && metric.group.empty()) return fmt::format("which needs {}", metric.need());
  std::vector<std::string> names = stats::metric_names();
  for (const std::string& column : std::vector(names)) {
    for (const ClientGroup& group : spec.groups) {
      names.push_back(stats::group_column(group.name, column));
    }
  }
  names.insert(names.end(), spec.named_figures.begin(), spec.named_figures.end());
  std::erase_if(names, [&](const auto& one) { return !run_gives(spec, stats::metric_named(one)); });
  // People say "p99" for latency_p99_ms.
  std::string spoken = "latency_" + name + "_ms";
  std::erase(spoken, '.');
  const std::string hint =
      plan_gives(plan, spoken) ? "; did you mean '" + spoken + "'?" : suggestion(name, names);
  return "which no run of this experiment has" +
         (hint.empty() ? "; `orderfs figures` lists them" : hint);
}

// At a fixed rate every arm that keeps up has the same TPS. A shrunken run cannot judge their
// latency, but it can say how much of the device they need.
std::vector<std::string> usual_metrics(const Plan& plan) {
  if (plan_gives(plan, "rate_reached_share")) {
    const auto full_size = [](const std::vector<RunSpec>& arms) {
      return std::ranges::all_of(arms, &Shrink::none, &RunSpec::shrink);
    };
    if (std::ranges::all_of(plan.specs, full_size)) return {"latency_p99_ms", "tps"};
    if (plan.specs.front().front().modelled()) return {"device_busy_share", "tps"};
  }
  const std::vector<std::string>& own = plan.specs.front().front().named_figures;
  if (plan_gives(plan, "tps") || own.empty()) return {"tps"};
  return own;
}

void check_column(Keys& keys, const std::string& key, const std::string& name, const Plan& plan) {
  if (!plan_gives(plan, name)) {
    keys.reject(key, fmt::format("names '{}', {}", name, why_not_given(plan, name)));
  }
  if (!plan.specs[0][0].shrink.none() &&
      stats::metric_named(name).full_size == stats::FullSize::unknown) {
    keys.reject(key, fmt::format("names '{}', which does not convert from a shrunken run", name));
  }
}

void read_requirements(Keys& keys, const WholeSpec& whole, Plan& plan) {
  stats::Results& outline = plan.outline;
  if (whole.require.size() > kMostMetrics) {
    keys.reject("require", fmt::format("takes {} conditions at most", kMostMetrics));
  }
  for (const std::string& text : whole.require) {
    std::optional<stats::Condition> condition;
    try {
      condition.emplace(text);
    } catch (const UsageError& error) {
      keys.reject("require", fmt::format("is wrong: {}", error.what()));
    }
    check_column(keys, "require", condition->column, plan);
    if (condition->relative && outline.arms.size() == 1) {
      keys.reject("require", fmt::format("has '{}', and no second arm to compare; to compare two "
                                         "results, use orderfs diff --require",
                                         text));
    }
    outline.require.push_back(condition->text);
    if (std::ranges::count(outline.metrics, condition->column) == 0)
      outline.metrics.push_back(condition->column);
  }
}

}  // namespace

void read_goal(Keys& keys, const WholeSpec& whole, Plan& plan) {
  read_requirements(keys, whole, plan);
  stats::Results& outline = plan.outline;
  const bool searches = !outline.searched.empty();
  const char* key = whole.maximise.empty() ? "goal.minimise" : "goal.maximise";
  outline.goal = {canonical_key(whole.minimise + whole.maximise), !whole.maximise.empty()};
  const std::string& name = outline.goal.name;
  if (!whole.minimise.empty()) keys.reject_any({"goal.maximise"}, "cannot go with goal.minimise");
  if (!searches) keys.reject_any({"goal.runs"}, "is for a search; add search.KEY");
  if (name.empty() && searches) keys.reject("search", "needs goal.minimise or goal.maximise");
  if (name.empty()) return;
  if (!searches && (outline.swept.empty() || outline.arms.size() > 1)) {
    keys.reject(key, "needs search.KEY, or a sweep of one arm");
  }
  if (std::ranges::count(searches ? outline.searched : outline.swept, name) == 0) {
    if (name.find('.') != std::string::npos)
      keys.reject(key, fmt::format("names {}, which is not searched", name));
    check_column(keys, key, name, plan);
    std::erase(outline.metrics, name);
    outline.metrics.insert(outline.metrics.begin(), name);
  } else {
    const std::string list = (searches ? "search." : "sweep.") + name;
    if (outline.require.empty())
      keys.reject(key, fmt::format("would take one end of {}; add require", list));
  }
  if (!searches) return;
  if (outline.repeats < 2) keys.reject("repeats", "must be at least 2, to confirm a search");
  plan.search_runs = whole.runs - 2 * outline.repeats;
  const int least = static_cast<int>(outline.searched.size()) + 2;
  if (plan.search_runs < least) {
    keys.reject("goal.runs", fmt::format("must be at least {}, of which {} confirm the answer",
                                         least + 2 * outline.repeats, 2 * outline.repeats));
  }
}

void read_observed(Keys& keys, const WholeSpec& whole, Plan& plan) {
  for (const DefinedKey& key : keys.section("observed.")) {
    const std::string name = "observed." + key.key;
    check_column(keys, name, key.key, plan);
    const std::optional<double> low = number_in<double>(trim(key.values.front()));
    const std::optional<double> high = number_in<double>(trim(key.values.back()));
    if (key.values.size() > 2 || !low || !high || *low < 0 || *low > *high) {
      keys.reject(name, "takes a number in the column's own unit, or [LOW, HIGH]");
    }
    plan.outline.observed.push_back({key.key, *low, *high});
  }
  if (plan.outline.observed.empty())
    return keys.reject_any({"match.runs", "match.allowance"}, "needs [observed]");
  plan.outline.match.allowance = whole.allowance;
  plan.match_runs = whole.match_runs;
}

std::vector<std::string> read_metrics(const Definition& definition, const Plan& plan) {
  const DefinedKey* given = nullptr;
  for (const DefinedKey& key : definition.keys) {
    if (key.key == kMetricsKey) {
      given = &key;
    } else if (key.key.ends_with(fmt::format(".{}", kMetricsKey))) {
      throw UsageError("{}: {} is the same for all arms and points; move it to [measure]",
                       key.origin, kMetricsKey);
    }
  }
  if (given == nullptr) return usual_metrics(plan);
  std::vector<std::string> names = split_list(given->text());
  if (names.empty() || names.size() > kMostMetrics) {
    throw UsageError("{}: {} takes from 1 to {} names", given->origin, kMetricsKey, kMostMetrics);
  }
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) {
      throw UsageError("{}: {} names '{}' twice", given->origin, kMetricsKey, name);
    }
    if (plan_gives(plan, name)) continue;
    throw UsageError("{}: {} names '{}', {}", given->origin, kMetricsKey, name,
                     why_not_given(plan, name));
  }
  return names;
}

}  // namespace orderfs::lab
