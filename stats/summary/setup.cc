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

// The lines of the setup that are about `topics`. The oldest results have only their keys.
Statements of_setup(const Results& results, const std::vector<std::string>& topics) {
  Statements statements;
  for (const std::string& topic : topics) {
    for (const auto& [key, value] : results.setup.empty() ? results.definition : results.setup) {
      if (key != topic && !key.starts_with(topic + ".")) continue;
      // The first topic goes without saying.
      const std::string name =
          topic == topics.front() ? key.substr(std::min(key.size(), topic.size() + 1)) : key;
      statements.push_back(name.empty() ? value : fmt::format("{} {}", name, value));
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
  return "the page cache, I/O queue, controller and device, which set how long each read, write "
         "and sync took";
}

std::string which_clock(const RunResult& run) {
  if (!run.virtual_clock) return "the wall clock";
  return run.states_cpu_cost() ? "virtual, so the host's speed is not in the result"
                               : "virtual, with the CPU time that the server used on this host";
}

std::string which_cpus(const RunResult& run) {
  if (!run.virtual_clock) return "";
  const std::string cpus = fact_of(run.environment, "cpu");  // the cores, a comma, and the cost
  if (!run.assumed.contains("cpu.statement")) return "modelled: " + cpus;
  return fmt::format("modelled: {}, at the assumed cost", cpus.substr(0, cpus.find(',')));
}

std::string how_shrunk(const RunResult& run) {
  if (!run.shrunken()) return "";
  return fmt::format(
      "sizes by {}, periods by {}. The results are converted to full size. Percentiles, maxima, "
      "stalls and sync times do not convert, and are left out",
      run.shrink_size, run.shrink_time);
}

std::string which_host(const RunResult& run) {
  return fmt::format("{} with {} CPUs", fact_of(run.environment, "kernel"),
                     fact_of(run.environment, "cpus"));
}

// The words after `orderfs run` that made the results; none if they have no recipe.
std::vector<std::string> run_arguments(const Results& results) {
  const Recipe& recipe = results.recipe;
  if (recipe.experiment.empty()) return {};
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

void show_setup(const Results& results, TextLayout& page) {
  state("Subject", {results.name + (results.title.empty() ? "" : ": " + results.title)}, page);
  state("Machine", of_setup(results, {"machine", "memory", "stack"}), page);
  state("Data", of_setup(results, {"data"}), page);
  state("Load", of_setup(results, {"workload", "actions", "warm-up", "measured", "measure"}), page);
  state("Server", of_setup(results, {"server"}), page);
  state("Assumed", of_setup(results, {"assume"}), page);
  Statements versions = results.versions();
  for (const std::string& host : of_runs(results, which_host)) versions.push_back(host);
  state("Versions", versions, page);
  if (const std::vector<std::string> words = run_arguments(results); !words.empty()) {
    show_command(words, page);
    state("Rerun", {"orderfs run RESULTS -o NEW, where RESULTS is this file's folder"}, page);
  }
  page.blank_line();
  state("Measured", {"the load's figures and the order of writes, on a real server"}, page);
  state("Modelled", of_runs(results, what_was_modelled), page);
  state("Clock", of_runs(results, which_clock), page);
  state("CPUs", of_runs(results, which_cpus), page);
  state("Shrunk", of_runs(results, how_shrunk), page);
  state("Note", {std::string(trim(results.note))}, page);
}

}  // namespace orderfs::stats
