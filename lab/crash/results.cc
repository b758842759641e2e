// What a search has found: its folder, its JSON and its text.
#include <nlohmann/json.hpp>

#include "base/escape.h"
#include "base/text.h"
#include "lab/crash/directory.h"
#include "lab/crash/explain.h"
#include "lab/crash/image.h"
#include "stats/format/numbers.h"

namespace orderfs::lab::crash {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kCheckAgain = R"sh(#!/bin/bash
# Runs the checker in a copy of this finding's state, since recovery changes what it finds.
here=$(dirname "$(realpath "$0")")
ORDERFS_MOUNT=$(mktemp -d) && export ORDERFS_MOUNT || exit
trap 'chmod -R u+rwX "$ORDERFS_MOUNT"; rm -rf "$ORDERFS_MOUNT"' EXIT
cp -a "$here/state/." "$ORDERFS_MOUNT" && cd "$ORDERFS_MOUNT" &&
)sh";

std::vector<std::uint64_t> keys_of(const History& history, const Finding& finding) {
  const Moment before = std::min(finding.cure_before, finding.last_step());
  const Kind next = history.steps[before].kind;
  std::vector keys{
      hash_of({Bytes(history.steps[finding.decisive_step(history)].kind),
               Bytes(next == Kind::link ? Kind::rename : next), finding.cures.empty()})};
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
    const Moment lost = finding.decisive_step(history);
    const std::vector<std::uint64_t> keys = keys_of(history, finding);
    std::size_t cause = list.size();
    for (const std::uint64_t key : keys) cause = causes.contains(key) ? causes[key] : cause;
    for (const std::uint64_t key : keys) causes.emplace(key, cause);
    const bool is_new = cause == list.size();
    if (!named.emplace(cause, history.likeness(lost)).second) continue;
    const std::array<std::string, 3> words = finding_in_words(history, finding);
    Json& entry = (is_new ? list : list[cause]["likewise"]).emplace_back();
    entry = {{"symptom", valid_utf8(words[0])},
             {"cause", valid_utf8(words[1])},
             {"cure", valid_utf8(words[2])},
             {"cured", finding.cures_suffice},
             {"filesystem", word_for(finding.kindest)},
             {"checker", valid_utf8(finding.complaint)}};
    if (!is_new) continue;
    const std::filesystem::path folder = folder_for(cause);
    keep_state(folder, subject, history, finding);
    entry["directory"] = valid_utf8((folder / "state").native());
    entry["command"] = shell_path((folder / "check-again").native());
    entry["likewise"] = Json::array();
  }
  return result;
}

// Sentences stay on one line, so that a search of the output finds them.
std::string result_in_words(const Json& result) {
  const auto at = [](const Json& it, const char* key) {
    return printable(it[key].get<std::string>());
  };
  const auto count = [&](const std::string& noun) {
    return stats::counted(result[noun + "s"], noun);
  };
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
    text +=
        fmt::format("  Kept in {}\n  Check again: {}\n\n", at(it, "directory"), at(it, "command"));
  }
  text += fmt::format("Recorded {}, with {}, and {}.\n", count("operation"), count("sync"),
                      count("line"));
  text += fmt::format("Tried {} at {} of {} in {}, under the {} model with tears at {} bytes.\n",
                      count("state"), result["cuts_tried"].dump(), count("cut"),
                      human_duration(from_seconds(result["search_s"])), at(result, "filesystem"),
                      result["tear"].dump());
  for (const Json& note : result["warnings"]) text += "warning: " + note.get<std::string>() + "\n";
  return text + (number > 0
                     ? stats::counted(number, "finding") + ".\n"
                     : "None failed. Other states, and other runs of the program, still may.\n");
}

}  // namespace orderfs::lab::crash
