// What --dry-run prints.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "lab/experiment/plan.h"
#include "lab/host/clock.h"
#include "lab/spec/read_spec.h"
#include "stats/format/numbers.h"

namespace orderfs::lab {
namespace {

using DerivedLines = std::vector<std::pair<std::string, std::string>>;

// Restoring, starting, stopping and checking a cluster, at a modest disk's speed.
Duration run_overhead(const DataSpec& data) {
  const auto copied = static_cast<double>(data.cluster_size());
  return from_seconds(2 + copied / (200.0 * kMiB));
}

// The host's seconds for one of the virtual clock's, if only commits and cores hold the load back.
double host_load_of(const RunSpec& spec) {
  constexpr double kSecondsOfTransaction = 400e-6;  // of tpcb-like, with its client and the mount
  const scheduler::DeviceSettings& device = spec.machine.device;
  const bool turns = device.medium() == scheduler::DeviceKind::disk &&
                     spec.machine.controller_mode() != scheduler::ControllerMode::battery;
  const double flush =
      device.slowdown * (turns ? 60 / device.rpm : to_seconds(device.write_latency));
  const double computing = kSecondsOfTransaction * spec.cpu.slowdown;
  double tps = 0;
  for (const ClientGroup& group : spec.groups) {
    const double most = group.clients / (2 * flush + computing + to_seconds(group.think_time));
    tps += group.rate > 0 ? std::min(group.rate, most) : most;
  }
  if (!spec.commands.empty()) return 1;
  return std::min(tps, spec.cpu.cores / computing) * kSecondsOfTransaction;
}

std::string describe_group(const ClientGroup& group) {
  std::string text = fmt::format("{} x", group.clients);
  for (const Script& script : group.scripts) text += " " + script.name;
  if (group.rate > 0) text += fmt::format(", at most {:.1f} TPS", group.rate);
  if (group.think_time > Duration::zero()) text += ", thinking " + human_duration(group.think_time);
  if (group.latency_limit > Duration::zero()) {
    text += ", latency limit " + human_duration(group.latency_limit);
  }
  return text;
}

DerivedLines derived_lines(const RunSpec& spec) {
  DerivedLines lines;
  lines.emplace_back("shrink",
                     spec.shrink.none()
                         ? "none"
                         : fmt::format("sizes / {}, periods / {}, devices {:.3g}x slower",
                                       spec.shrink.size, spec.shrink.time, spec.shrink.slowdown()));
  lines.emplace_back("clock", word_for(spec.clock));
  if (spec.stack != Stack::model) lines.emplace_back("stack", word_for(spec.stack));
  if (spec.clock == ClockKind::virtual_time) lines.emplace_back("cpu", describe_cpu(spec.cpu));
  std::string data = fmt::format(
      "{}, about {}",
      spec.data.from.empty() ? word_for(spec.data.kind) : "a copy of " + spec.data.from.string(),
      human_size(spec.data.approximate_size));
  for (const auto& [name, count] : spec.data.variables) data += fmt::format(", {} {}", name, count);
  lines.emplace_back("data", data + (spec.data.isolate ? "" : ", not isolated"));
  for (const ClientGroup& group : spec.groups) {
    lines.emplace_back("workload." + group.name, describe_group(group));
  }
  if (const auto& setup = spec.data.setup_command)
    lines.emplace_back(setup->name, describe_task(*setup));
  for (const TaskSpec& command : spec.commands) {
    lines.emplace_back("workload." + command.name, describe_task(command));
  }
  for (const ActionSpec& action : spec.actions) {
    lines.emplace_back("actions." + action.task.name, describe_action(action));
  }
  if (!spec.include.empty()) lines.emplace_back(kIncludeKey, spec.include);
  if (!spec.left_out.empty()) {
    lines.back().second += fmt::format(", without {}", fmt::join(spec.left_out, ", "));
  }
  for (const auto& [name, value] : spec.server) lines.emplace_back("server." + name, value);
  for (const auto& setting : spec.data.hidden) {
    lines.emplace_back("server." + setting.first, postgres::kNotKept);
  }
  if (!spec.rounded.empty()) {
    lines.emplace_back("rounded", fmt::to_string(fmt::join(spec.rounded, ", ")));
  }
  if (!spec.pg_bin.empty()) lines.emplace_back("pg_bin", spec.pg_bin);

  // The machine, as far as it differs from its profile.
  const auto stock = scheduler::list(
      scheduler::with({}, spec.profile.empty() ? std::vector<scheduler::Assignment>{}
                                               : scheduler::load_profile(spec.profile)));
  for (const scheduler::Assignment& setting : scheduler::list(spec.machine)) {
    const bool always = setting.key == "policy" || setting.key == "device" ||
                        (setting.key == "profile" && !setting.value.empty());
    if (always || std::count(stock.begin(), stock.end(), setting) == 0) {
      lines.emplace_back((setting.key.starts_with("machine.") ? "" : "machine.") + setting.key,
                         setting.value);
    }
  }
  if (!spec.assumed.empty()) lines.emplace_back("memory", spec.assumed);
  const Measure& measure = spec.measure;
  lines.emplace_back(
      "warm-up",
      fmt::format("prewarm {}", word_for(spec.has_server() ? measure.prewarm : Prewarm::none)));
  if (measure.warmup > Duration::zero())
    lines.back().second += fmt::format(", then {} of load", human_duration(measure.warmup));
  if (measure.lead > Duration::zero()) {
    lines.back().second += fmt::format("; the load starts {} before the first timed checkpoint",
                                       human_duration(measure.lead));
  }
  lines.emplace_back(
      "measured",
      measure.until_commands_end() ? "until the commands end"
      : measure.checkpoints == 0
          ? human_duration(measure.duration)
          : fmt::format("{} of about {}", stats::counted(measure.checkpoints, "checkpoint cycle"),
                        human_duration(measure.cycle)));
  lines.insert(lines.end(), spec.listed.begin(), spec.listed.end());
  lines.emplace_back("TPS bins", human_duration(measure.bin));
  return lines;
}

// The first repeat's lines. Those that the assumptions change in later repeats say so.
DerivedLines lines_at(const Plan& plan, std::size_t point, std::size_t arm) {
  DerivedLines lines = derived_lines(plan.specs[point][arm]);
  std::set<std::string> varying;
  const std::size_t points = plan.outline.points.size();
  for (std::size_t row = point + points; row < plan.specs.size(); row += points) {
    const DerivedLines later = derived_lines(plan.specs[row][arm]);
    for (const auto& line : lines) {
      if (std::ranges::count(later, line) == 0) varying.insert(line.first);
    }
  }
  for (auto& [name, value] : lines) {
    if (varying.contains(name)) value += " (in repeat 1)";
  }
  for (const stats::Assumption& assumption : plan.outline.assumptions) {
    lines.emplace_back(
        std::string(kAssumePrefix) + assumption.key,
        fmt::to_string(fmt::join(assumption.values, assumption.range ? " to " : " or ")));
  }
  return lines;
}

DerivedLines varied_keys(const Plan& plan) {
  const stats::Results& outline = plan.outline;
  DerivedLines lines;
  for (const std::string& key : outline.swept) {
    const auto list = outline.definition.find("sweep." + key);
    lines.emplace_back(key, list == outline.definition.end() ? "all" : list->second);
  }
  for (const std::string& key : outline.searched)
    lines.emplace_back(key, outline.implied.at("search." + key));
  return lines;
}

}  // namespace

std::string describe_cpu(const ModelledCpu& cpu) {
  return fmt::format(
      "{} {}, {}", cpu.cores, cpu.cores == 1 ? "core" : "cores",
      cpu.statement ? human_duration(*cpu.statement) + " a statement" : "the measured CPU time");
}

std::string expected_time(const Plan& plan, std::span<const PlannedRun> runs,
                          std::optional<int> parallel) {
  const int at_once = parallel.value_or(std::ssize(usable_cores()));
  Duration real{};
  Duration modelled{};
  for (const PlannedRun& run : runs) {
    const RunSpec& spec = plan.spec(run);
    if (spec.measure.until_commands_end()) return "as long as the commands take";
    const Duration length =
        spec.expected_duration() + (spec.measure.recovery ? spec.measure.cycle : Duration());
    if (spec.clock == ClockKind::wall) {
      real += (length + run_overhead(spec.data)) / parallel.value_or(1);
    } else {
      real += (from_seconds(to_seconds(length) * host_load_of(spec)) + run_overhead(spec.data)) /
              at_once;
      modelled += length;
    }
  }
  if (modelled == Duration::zero()) return "about " + rough_duration(real);
  return fmt::format("roughly {}, for {} of modelled time", rough_duration(real),
                     rough_duration(modelled));
}

std::string rough_duration(Duration duration) {
  const double minutes = to_seconds(duration) / 60;
  if (minutes < 1.5) return fmt::format("{:.0f} s", minutes * 60);
  return minutes < 120 ? fmt::format("{:.0f} min", minutes) : fmt::format("{:.1f} h", minutes / 60);
}

stats::TextMap implied_keys(const Plan& plan) {
  const auto keys_of = [](const RunSpec& spec) {
    stats::TextMap keys = spec.implied;
    for (const TaskSpec& command : spec.commands) keys[command.key] = describe_task(command);
    for (const ActionSpec& action : spec.actions)
      keys[action.task.key] = describe_task(action.task);
    if (const auto& setup = spec.data.setup_command) keys[setup->key] = describe_task(*setup);
    keys.erase("");
    return keys;
  };
  const auto keep_shared = [](stats::TextMap& keys, const stats::TextMap& other) {
    std::erase_if(keys, [&](const auto& entry) { return std::ranges::count(other, entry) == 0; });
  };
  stats::TextMap common = keys_of(plan.specs[0][0]);
  stats::TextMap own;
  for (std::size_t arm = 0; arm < plan.outline.arms.size(); ++arm) {
    stats::TextMap keys = keys_of(plan.specs[0][arm]);
    for (const std::vector<RunSpec>& row : plan.specs) keep_shared(keys, keys_of(row[arm]));
    keep_shared(common, keys);
    for (const auto& [key, value] : keys)
      own[fmt::format("arms.{}.{}", plan.outline.arms[arm], key)] = value;
  }
  std::erase_if(own, [&](const auto& entry) {
    return common.contains(entry.first.substr(entry.first.find('.', sizeof "arms") + 1));
  });
  own.merge(common);
  return own;
}

std::string describe_plan(const Plan& plan, std::optional<int> parallel) {
  constexpr std::size_t kMostPointsShown = 8;
  const stats::Results& outline = plan.outline;
  std::vector<std::pair<std::string, DerivedLines>> sections;
  for (int point = 0; point < std::ssize(outline.points); ++point) {
    for (int arm = 0; arm < std::ssize(plan.specs[point]); ++arm) {
      sections.emplace_back(plan.label(point, arm), lines_at(plan, point, arm));
    }
  }
  const auto has = [](const DerivedLines& lines, const auto& line) {
    return std::count(lines.begin(), lines.end(), line) != 0;
  };
  DerivedLines common = sections.front().second;
  for (const auto& section : sections) {
    std::erase_if(common, [&](const auto& line) { return !has(section.second, line); });
  }
  for (auto& section : sections) {
    std::erase_if(section.second, [&](const auto& line) { return has(common, line); });
  }
  if (outline.points.size() > kMostPointsShown || !plan.axes.empty()) {
    sections = {{plan.axes.empty() ? "The sweep" : "The search", varied_keys(plan)}};
  }
  sections.emplace(sections.begin(), plan.axes.empty() ? "Every run" : "The start", common);
  for (std::size_t i = 0; i < plan.machines.size() && !plan.machines[i].empty(); ++i) {
    DerivedLines& lines =
        sections.emplace_back(fmt::format("Repeat {}", i + 1), DerivedLines()).second;
    for (const auto& [key, guess] : plan.machines[i]) lines.emplace_back(key, guess.value);
  }

  std::string text = printable(outline.name + (outline.title.empty() ? "" : ": " + outline.title));
  for (const auto& [heading, lines] : sections) {
    text += "\n\n" + printable(heading);
    for (const auto& [name, value] : lines) {
      text += fmt::format("\n  {:<36} {}", name, printable(value));
    }
  }
  std::vector<PlannedRun> runs = plan.runs;
  runs.insert(runs.end(), plan.search_runs + plan.match_runs, plan.runs.front());
  return text + fmt::format("\n\n{} runs{}; expected duration {}\n", runs.size(),
                            runs.size() == plan.runs.size()
                                ? fmt::format(" in {} jobs", plan.jobs())
                                : " at most",
                            expected_time(plan, runs, parallel));
}

}  // namespace orderfs::lab
