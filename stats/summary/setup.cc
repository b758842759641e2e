#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/text.h"
#include "stats/summary/parts.h"

namespace orderfs::stats {
namespace {

using Statements = std::vector<std::string>;

constexpr std::size_t kLeadWidth = 10;

void state(const char* topic, const Statements& statements, TextLayout& page) {
  std::string text = fmt::to_string(fmt::join(statements, "; "));
  if (text.empty()) return;
  std::replace(text.begin(), text.end(), '\n', ' ');
  page.paragraph(text + (text.ends_with('.') || text.ends_with('?') ? "" : "."),
                 fmt::format("{:<{}}", topic + std::string(":"), kLeadWidth));
}

std::string fact_of(const TextMap& map, const std::string& key) {
  return map.contains(key) ? map.at(key) : "unknown";
}

// What `say` says of the runs that succeeded, each statement once.
template <typename Say>
Statements of_runs(const Results& results, Say say) {
  std::set<std::string> said;
  for (const RunResult& run : results.runs) {
    if (run.ok()) said.insert(say(run));
  }
  said.erase("");
  return {said.begin(), said.end()};
}

// The keys as the user wrote them, and the server's settings as the load had them.
TextMap keys_in_force(const Results& results) {
  TextMap keys = results.implied;
  keys.insert(results.definition.begin(), results.definition.end());
  for (const Assumption& assumption : results.assumptions) {
    keys["assume." + assumption.key] =
        fmt::to_string(fmt::join(assumption.values, assumption.range ? " to " : " or "));
  }
  for (const RunResult& run : results.runs) {
    if (!run.environment.contains(kOverriddenFact)) continue;
    for (const std::string& name : split_list(run.environment.at(kOverriddenFact)))
      keys["server." + lower(name)] = run.server.at(name) + " by ALTER DATABASE or ALTER ROLE";
  }
  return keys;
}

// The first of `topics` goes without saying.
Statements keys_about(const TextMap& keys, const std::vector<std::string>& topics) {
  Statements statements;
  for (const std::string& topic : topics) {
    for (const auto& [key, value] : keys) {
      if (key != topic && !key.starts_with(topic + ".")) continue;
      statements.push_back(fmt::format("{} {}",
                                       topic == topics.front() ? key.substr(topic.size() + 1) : key,
                                       value.empty() ? "''" : clipped_value(value)));
    }
  }
  return statements;
}

std::string what_was_modelled(const RunResult& run) {
  if (fact_of(run.machine, "policy") == "passthrough") return "nothing; the mount only recorded";
  if (const std::string stack = fact_of(run.environment, "stack");
      stack != "model" && stack != "unknown") {
    return fmt::format(
        "the controller and device only, under the host's real {}, page cache and I/O scheduler",
        stack);
  }
  if (fact_of(run.machine, "device") == "real") {
    return "the page cache and the I/O queue, in front of the host's real device";
  }
  if (!run.virtual_clock) return "the page cache, I/O queue, controller and device";
  const bool assumed = run.assumed.contains("cpu.statement") || run.assumed.contains("cpu.cores");
  return fmt::format(
      "all times, on a virtual clock: the page cache, I/O queue, controller, device and CPUs ({})",
      assumed ? "as assumed" : fact_of(run.environment, "cpu"));
}

std::string what_was_measured(const RunResult& run) {
  return run.virtual_clock ? "" : "the load's figures and the order of writes, on the wall clock";
}

std::string how_shrunk(const RunResult& run) {
  if (!run.shrunken()) return "";
  return fmt::format(
      "sizes by {}, periods by {}. Figures are at full size; percentiles, maxima, stalls and sync "
      "times do not convert, and are left out",
      run.shrink_size, run.shrink_time);
}

// The words after `orderfs run` that made the results.
std::vector<std::string> run_arguments(const Results& results) {
  const Recipe& recipe = results.recipe;
  std::vector<std::string> words{recipe.experiment};
  for (const std::string& set : recipe.sets) words.insert(words.end(), {"--set", set});
  if (recipe.arms_chosen) {
    words.insert(words.end(), {"--arms", fmt::to_string(fmt::join(results.arms, ","))});
  }
  return words;
}

// The first characters of `word` whose quoted form fits `room`.
std::string_view fitting_start(std::string_view word, std::size_t room) {
  std::size_t end = std::min(word.size(), room);
  while (shell_word(word.substr(0, end)).size() > room ||
         (end < word.size() && end > 1 && (word[end] & 0xc0) == 0x80)) {
    --end;
  }
  return word.substr(0, end);
}

// It can be pasted into a shell: lines end in a backslash, and a long word goes on unindented.
void show_command(const std::vector<std::string>& words, TextLayout& page) {
  constexpr std::size_t kRoom = kMailWidth - 2;
  const std::string indent(kLeadWidth + 1, ' ');
  std::string line = "Command:  orderfs run";
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string_view word = words[i];
    std::size_t length = shell_word(word).size();
    if (word.starts_with("--") && i + 1 < words.size())
      length += 1 + shell_word(words[i + 1]).size();
    if (line.size() + 1 + length > kRoom && (i == 0 || !words[i - 1].starts_with("--"))) {
      page.line(line + " \\");
      line = indent;
    }
    line += ' ';
    while (line.size() + shell_word(word).size() > kRoom) {
      const std::string_view start = fitting_start(word, kRoom - line.size());
      page.line(line + shell_word(start) + "\\");
      word.remove_prefix(start.size());
      line.clear();
    }
    line += shell_word(word);
  }
  page.line(line);
}

}  // namespace

std::string clipped_value(std::string value) {
  constexpr std::size_t kLongest = 300;
  std::ranges::replace(value, '\n', ' ');
  return value.size() > kLongest ? value.substr(0, kLongest) + "..." : value;
}

void show_setup(const Results& results, TextLayout& page) {
  const TextMap keys = keys_in_force(results);
  state("Subject", {results.name + (results.title.empty() ? "" : ": " + results.title)}, page);
  state("Note", {std::string(trim(results.note))}, page);
  state("Machine", keys_about(keys, {"machine", "cpu", "stack"}), page);
  state("Data", keys_about(keys, {"data"}), page);
  state("Load", keys_about(keys, {"workload", "actions"}), page);
  state("Measure", keys_about(keys, {"measure"}), page);
  if (fact_of(keys, "pg_bin") != "none")
    state("Server", keys_about(keys, {"server", "pg_bin"}), page);
  state("Cases", keys_about(keys, {"cases"}), page);
  state(results.match.machines.empty() ? "Assumed" : "Matched", keys_about(keys, {"assume"}), page);
  state("Searched", keys_about(keys, {"search"}), page);
  state("Measured", of_runs(results, what_was_measured), page);
  state("Modelled", of_runs(results, what_was_modelled), page);
  state("Shrunk", of_runs(results, how_shrunk), page);
  state("Versions", results.versions(), page);
  show_command(run_arguments(results), page);
}

}  // namespace orderfs::stats
