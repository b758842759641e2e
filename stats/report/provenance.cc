#include "stats/report/provenance.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "stats/analysis/recorded_settings.h"
#include "stats/report/tables.h"
#include "stats/verdict/change_text.h"

namespace orderfs::stats::report {
namespace {

// "ext4" or "xfs", if the host's kernel stood in for the model's.
std::string real_stack_of(const Subject& subject) {
  if (subject.run == nullptr) return "";
  const auto stack = subject.run->environment.find("stack");
  return stack == subject.run->environment.end() || stack->second == "model" ? "" : stack->second;
}

const TextMap& machine_settings(const Subject& subject) {
  return subject.recording ? subject.recording->summary.settings : subject.run->machine;
}

std::string machine_text(const Subject& subject) {
  const Summary* summary = subject.recording ? &subject.recording->summary : nullptr;
  const TextMap& settings = machine_settings(subject);
  const auto setting = [&settings](const std::string& key) {
    return settings.contains(key) ? clipped(settings.at(key)) : "";
  };
  const std::string policy = setting("policy");
  if (policy.empty()) return "";
  const bool changed =
      summary != nullptr && std::ranges::any_of(summary->segments, [](const Segment& segment) {
        return segment.start != Segment::Start::beginning && !segment.changes.empty();
      });
  const std::string machine =
      "a modelled " + setting(setting("profile").empty() ? "device" : "profile");
  std::string text = fmt::format("{}, policy {}", machine, policy);
  if (const std::string stack = real_stack_of(subject); !stack.empty()) {
    text = fmt::format("the host's own {} above {}", clipped(stack), machine);
  } else if (policy == "passthrough") {
    text = "the host's own disk, with no model";
  } else if (setting("device") == "real") {
    text = "the host's own disk behind a modelled queue, policy " + policy;
  }
  if (shrinking_text(subject)) text += ", shrunken";
  return changed ? text + ", until its settings changed" : text;
}

// A replay keeps the directory and the starting time of its recording.
std::string origin_text(const Subject& subject, const std::vector<Subject>& subjects) {
  const trace::Header& header = subject.recording->summary.header;
  if (!header.replayed) return header.virtual_clock ? "recorded on the virtual clock" : "recorded";
  const std::string& what_if = subject.recording->summary.what_if;
  const std::string kind = what_if.empty() ? "replay" : "what-if " + clipped(what_if);
  for (const Subject& other : subjects) {
    const trace::Header& original = other.recording->summary.header;
    if (!original.replayed && original.started_unix_ns == header.started_unix_ns &&
        original.directory == header.directory) {
      return kind + " of " + clipped(other.name);
    }
  }
  return kind + (header.directory.empty() ? " of another trace"
                                          : " of a trace of " + clipped(header.directory));
}

std::string assumed_text(const RunResult& run) {
  std::vector<std::string> values;
  for (const auto& [key, guess] : run.assumed) values.push_back(clipped(key + "=" + guess.value));
  return values.empty() ? "" : fmt::format("machine {}: {}", run.repeat, fmt::join(values, ", "));
}

// For each subject, the settings in which it differs from others on the machine of the same name.
// An experiment's repeats differ in what they assume, so each is looked at alone.
void add_own_settings(std::vector<Subject>& subjects) {
  constexpr int kMostSettings = 3;
  std::map<std::tuple<int, std::string, std::string>, std::set<std::string>> values;
  const auto values_of = [&values](const Subject& subject, const std::string& key) -> auto& {
    return values[{subject.run != nullptr ? subject.run->repeat : 0, subject.machine, key}];
  };
  for (const Subject& subject : subjects) {
    for (const auto& [key, value] : machine_settings(subject))
      values_of(subject, key).insert(value);
  }
  for (Subject& subject : subjects) {
    int count = 0;
    for (const auto& [key, value] : machine_settings(subject)) {
      if (key == kWhatIfKey || values_of(subject, key).size() == 1 || ++count > kMostSettings)
        continue;
      subject.provenance +=
          fmt::format("{}{}={}", count == 1 ? " · " : ", ", clipped(key), clipped(value));
    }
    if (count > kMostSettings)
      subject.provenance += fmt::format(" and {} more", count - kMostSettings);
  }
}

}  // namespace

void add_provenance(std::vector<Subject>& subjects) {
  for (Subject& subject : subjects) {
    subject.machine = machine_text(subject);
    if (subject.run == nullptr) {
      subject.provenance = origin_text(subject, subjects) + (subject.machine.empty() ? "" : " · ");
    }
    subject.provenance += subject.machine;
  }
  add_own_settings(subjects);
  for (Subject& subject : subjects) {
    if (subject.run != nullptr) subject.assumed = assumed_text(*subject.run);
    if (!subject.assumed.empty()) subject.provenance += " · assumed " + subject.assumed;
  }
}

std::optional<std::string> shrinking_text(const Subject& subject) {
  if (!subject.shrunken()) return std::nullopt;
  return fmt::format(
      "The run was shrunken: sizes by {:g}, and periods by {:g}. Its figures and times are "
      "converted to full size. Percentiles, stalls and sync times do not convert and are left out, "
      "single "
      "bins of TPS may vary otherwise than at full size, and places are those in the shrunken "
      "files.",
      subject.size_factor(), subject.time_factor());
}

std::string assumptions_text(const Results& results) {
  std::vector<std::string> parts;
  for (const Assumption& one : results.assumptions) {
    parts.push_back(fmt::format("{} {}{}", one.key, one.range ? "from " : "",
                                fmt::join(one.values, one.range ? " to " : " or ")));
  }
  if (parts.empty()) return "";
  return fmt::format("Each repeat assumes a machine of its own: {}.", fmt::join(parts, "; "));
}

std::string spread_remark(const Metric& metric, const Spread& spread) {
  if (spread.machines == 0) return "";
  return fmt::format(
      "Over {} assumed machines {}: {}{}.", spread.machines, range_text(metric, spread),
      influence_text(metric, spread),
      spread.apart_from_noise ? "" : "; the interval holds the machines' spread too");
}

std::string written_remark(const Summary& summary) {
  if (summary.what_if.empty()) return "what the processes asked for";
  return fmt::format("the what-if '{}', which no process asked for", clipped(summary.what_if));
}

}  // namespace orderfs::stats::report
