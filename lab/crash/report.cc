// What a search has found: in sentences, in a folder, as JSON and as text.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/escape.h"
#include "base/text.h"
#include "lab/crash/directory.h"
#include "lab/crash/explain.h"
#include "lab/crash/search.h"
#include "stats/format/numbers.h"

namespace orderfs::lab::crash {
namespace {

constexpr const char* kCheckAgain = R"sh(#!/bin/bash
# Runs the checker in a copy of this finding's state, since recovery changes what it finds.
here=$(dirname "$(realpath "$0")")
ORDERFS_MOUNT=$(mktemp -d) && export ORDERFS_MOUNT || exit
trap 'chmod -R u+rwX "$ORDERFS_MOUNT"; rm -rf "$ORDERFS_MOUNT"' EXIT
cp -a "$here/state/." "$ORDERFS_MOUNT" && cd "$ORDERFS_MOUNT" &&
)sh";

std::vector<std::uint64_t> keys_of(const History& history, const Finding& finding) {
  const Moment before = std::min(finding.cure_before, finding.last_step());
  const Kind lost = history.steps[finding.decisive_step(history)].kind;
  const Kind next = history.steps[before].to ? Kind::rename : history.steps[before].kind;
  std::vector keys{hash_of({Bytes(lost), Bytes(next), finding.cures.empty()})};
  for (const NodeId node : finding.cures) {
    keys.push_back(hash_of({history.nodes[node].likeness, history.likeness(before)}));
  }
  return keys;
}

void keep_state(const std::filesystem::path& folder, const Subject& subject, const History& history,
                const Finding& finding) {
  std::filesystem::create_directories(folder / "state");
  Image(history, finding.state).write(folder / "state", subject.mountpoint);
  write_file(folder / "acknowledged", history.printed_before(finding.state.cut));
  write_file(folder / "output", finding.output);
  std::string script = kCheckAgain;
  if (const auto& user = subject.checker.account) script += "runuser -u " + user->name + " -- ";
  for (const std::string& word : subject.checker.argv) script += shell_word(word) + " ";
  write_file(folder / "check-again", script + "<\"$here/acknowledged\"\n");
  std::filesystem::permissions(folder / "check-again", std::filesystem::perms(0755));
}

std::string sentence(std::string text) {
  text.front() = static_cast<char>(std::toupper(text.front()));
  return text + ".";
}

std::string step_in_words(const History& history, Moment moment) {
  // By Kind. No other step changes a state.
  constexpr const char* kForms[] = {"the creation of `{2}`",
                                    "the link `{2}`",
                                    "the removal of `{1}`",
                                    "the rename of `{1}` to `{2}`",
                                    "the exchange of `{1}` and `{2}`",
                                    "the change of mode or owner of `{0}`",
                                    "the truncation of `{0}` to {3} bytes",
                                    "the fallocate of `{0}`",
                                    "the hole in `{0}` at {3}",
                                    "the write to `{0}` at {3}"};
  const Step& step = history.steps[moment];
  if (step.kind > Kind::write) return fmt::format("line {}", history.lines_before(moment + 1));
  return fmt::format(fmt::runtime(kForms[static_cast<int>(step.kind)]),
                     history.path_of(step.node, moment), history.path_of(step.from, moment),
                     history.path_of(step.to, moment), stats::grouped(step.range.offset));
}

std::string damage_in_words(const History& history, const State& state, const Step& step) {
  if (step.node == kNone) return "the work is unfinished";
  const Place place = state.lost.empty() ? step.from : step.to ? step.to : step.from;
  const std::string path =
      history.path_of(place ? place : history.place_of(step.node, state.cut), state.cut);
  const auto it = [&](std::string_view words) { return fmt::format("`{}` {}", path, words); };
  if (place && !state.lost.empty() && !step.to) return it("is back");
  if (place) return it(state.lost.empty() || step.other == kNone ? "is missing" : "is the old one");
  if (step.kind == Kind::attributes) return it("has the wrong mode or owner");
  const std::optional<Bytes> size = Image(history, state).size_of(step.node);
  const Bytes meant = Image(history, {state.cut, {}}).size_of(step.node).value_or(0);
  if (!size || *size == 0) return it(size ? "is empty" : "is missing");
  if (*size != meant) return it(fmt::format("has {} bytes instead of {}", *size, meant));
  return it(state.lost.empty() ? "is half changed" : "holds zeros or old bytes");
}

std::string cause_in_words(const History& history, const Finding& finding, bool exposed) {
  const Moment last = finding.last_step();
  if (finding.causes.empty()) return "nothing is lost, right after " + step_in_words(history, last);
  std::vector<std::string> lost;
  for (const Units& cause : groups_of(history, finding.causes, Grain::step)) {
    const Moment moment = history.units[cause.front()].step;
    const bool torn = moment == last && history.steps[moment].kind == Kind::write;
    lost.push_back((torn ? "part of " : "") + step_in_words(history, moment));
  }
  if (lost.size() > 3) lost = {stats::counted(lost.size() - 1, "earlier operation"), lost.back()};
  const std::string losses = fmt::to_string(fmt::join(lost, " and "));
  const Moment kept = exposed ? finding.cure_before : last;
  if (kept == finding.decisive_step(history) || history.steps[kept].kind == Kind::output)
    return losses + " did not survive";
  return fmt::format("{} survived and {} did not", step_in_words(history, kept),
                     exposed && lost.size() == 1 ? "its bytes" : losses);
}

std::string cure_in_words(const History& history, const Finding& finding, bool exposed) {
  if (!finding.cut_down) return "the time ran out before this was cut down and a cure was tried";
  const auto later = std::span(history.steps).subspan(finding.state.cut);
  const auto store = std::ranges::find(later, true, &Step::mapped);
  if (finding.causes.empty() && store != later.end()) {
    return fmt::format("stores to the mapping of `{}` show only later, so an msync may cure it",
                       history.path_of(store->node, finding.state.cut));
  }
  if (finding.cures.empty()) return "no sync cures it: change the order, or rename a new file";
  const Moment before = finding.cure_before;
  std::vector<std::string> targets;
  for (const NodeId node : finding.cures) {
    const char* kind = history.nodes[node].is_directory() ? "the directory " : "";
    targets.push_back(fmt::format("of {}`{}`", kind, history.path_of(node, before)));
  }
  const bool renames = exposed && history.steps[before].kind == Kind::rename;
  return fmt::format("an fsync {} before {} cures {}", fmt::join(targets, " or "),
                     renames ? "the rename" : step_in_words(history, before),
                     finding.cures_suffice ? "it" : "this state, but an earlier cut fails too");
}

// Its symptom, its cause and its cure.
std::array<std::string, 3> finding_in_words(const History& history, const Finding& finding) {
  const Step& step = history.steps[finding.decisive_step(history)];
  std::string symptom = damage_in_words(history, finding.state, step);
  if (history.steps[finding.last_step()].kind == Kind::output) {
    const std::size_t line = history.lines_before(finding.state.cut);
    const std::string_view text = trim(split(history.lines[line - 1], '\n').front());
    symptom += fmt::format(", although line {} (\"{}{}\") was acknowledged", line,
                           text.substr(0, 60), text.size() > 60 ? "..." : "");
  }
  // Whether a rename or a link has made a name lead to the bytes that are lost.
  const Moment before = finding.cure_before;
  const bool exposed = step.kind == Kind::write && before != kNone && history.steps[before].to &&
                       history.steps[before].node == step.node;
  return {sentence(symptom), sentence(cause_in_words(history, finding, exposed)),
          sentence(cure_in_words(history, finding, exposed))};
}

}  // namespace

Json keep_findings(Json result, const Options& options, const Subject& subject,
                   const History& history, const std::vector<Finding>& findings) {
  const auto folder_for = [&](std::size_t index) {
    return std::filesystem::path(options.output) / fmt::format("finding-{}", index + 1);
  };
  for (std::size_t old = 0; std::filesystem::exists(folder_for(old) / "check-again"); ++old) {
    empty_directory(folder_for(old));
    std::filesystem::remove(folder_for(old));
  }
  // Findings have one cause if the same kind of step is lost before the same kind, or if one fsync
  // cures them both.
  std::map<std::uint64_t, std::size_t> causes;
  std::set<std::pair<std::size_t, std::uint64_t>> named;
  Json& list = result["findings"] = Json::array();
  for (const Finding& finding : findings) {
    const std::vector<std::uint64_t> keys = keys_of(history, finding);
    std::size_t cause = list.size();
    for (const std::uint64_t key : keys) cause = causes.contains(key) ? causes[key] : cause;
    for (const std::uint64_t key : keys) causes.emplace(key, cause);
    const bool is_new = cause == list.size();
    if (!named.emplace(cause, history.likeness(finding.decisive_step(history))).second) continue;
    const std::array<std::string, 3> words = finding_in_words(history, finding);
    Json& entry = (is_new ? list : list[cause]["likewise"]).emplace_back();
    entry = {{"symptom", valid_utf8(words[0])},
             {"cause", valid_utf8(words[1])},
             {"cure", valid_utf8(words[2])},
             {"cured", finding.cures_suffice},
             {"filesystem", word_for(finding.kindest)},
             {"checker", valid_utf8(finding.complaint)}};
    if (!is_new) continue;
    keep_state(folder_for(cause), subject, history, finding);
    entry["directory"] = valid_utf8((folder_for(cause) / "state").native());
    entry["command"] = shell_path((folder_for(cause) / "check-again").native());
    entry["likewise"] = Json::array();
  }
  return result;
}

// Sentences stay on one line, so that a search of the output finds them.
std::string result_in_words(const Json& result) {
  const auto at = [](const Json& it, const char* key) { return printable(it.value(key, "")); };
  const auto count = [&](const std::string& of) { return stats::counted(result[of + "s"], of); };
  std::string text;
  int number = 0;
  for (const Json& it : result["findings"]) {
    text += fmt::format("Finding {}: {}\n  {}\n  {}\n", ++number, at(it, "symptom"),
                        at(it, "cause"), at(it, "cure"));
    for (const Json& other : it["likewise"]) {
      text += "  Likewise: " + at(other, "symptom") + " " + at(other, "cure") + "\n";
    }
    text += fmt::format("  The kindest model that shows it is {}.\n  There {}\n",
                        at(it, "filesystem"), at(it, "checker"));
    text += "  Kept in " + at(it, "directory") + "\n  Check again: " + at(it, "command") + "\n\n";
  }
  text += fmt::format("Recorded {}, with {}, and {}.\n", count("operation"), count("sync"),
                      count("line"));
  text += fmt::format("Tried {} at {} of {} in {}, under the {} model with tears at {} bytes.\n",
                      count("state"), result["cuts_tried"].dump(), count("cut"),
                      human_duration(from_seconds(result["search_s"])), at(result, "filesystem"),
                      result["tear"].dump());
  for (const Json& note : result["warnings"]) text += "warning: " + note.get<std::string>() + "\n";
  if (number > 0) return text + stats::counted(number, "finding") + ".\n";
  return text + "None failed. Other states, and other runs of the program, still may.\n";
}

}  // namespace orderfs::lab::crash
