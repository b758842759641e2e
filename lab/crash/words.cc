#include <fmt/format.h>

#include "base/text.h"
#include "lab/crash/explain.h"
#include "lab/crash/image.h"
#include "lab/crash/search.h"
#include "stats/format/numbers.h"

namespace orderfs::lab::crash {
namespace {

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
      place ? history.path_of(place, state.cut) : history.path_of(step.node, state.cut);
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
  if (finding.causes.empty())
    return "nothing is lost, and the cut follows " + step_in_words(history, last);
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
  if (finding.cures.empty())
    return "no sync cures it: change the order, or write a new file and rename it";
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

}  // namespace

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

}  // namespace orderfs::lab::crash
