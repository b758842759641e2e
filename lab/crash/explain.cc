#include "lab/crash/explain.h"

#include "lab/crash/search.h"

namespace orderfs::lab::crash {
namespace {

Units joined(Units units, std::span<const Units> groups) {
  for (const Units& group : groups) units.insert(units.end(), group.begin(), group.end());
  std::ranges::sort(units);
  return units;
}

// Closes in on a number that fails, next to one that does not.
std::size_t bisect(std::size_t failing, std::size_t passing, const auto& fails) {
  while (std::max(failing, passing) - std::min(failing, passing) > 1) {
    const std::size_t middle = (failing + passing) / 2;
    (fails(middle) ? failing : passing) = middle;
  }
  return failing;
}

struct Explainer {
  // A state that there is no time for does not count as failing.
  bool fails(const Model& under, Moment cut, const Units& lost) {
    late = wall_clock().now() > deadline;
    return !late && checkers.fails(under.losing(cut, lost));
  }

  // Gives back the oldest groups first, since no unit needs a later one.
  Units needed_losses(Moment cut, const std::vector<Units>& groups) {
    Units needed;
    for (std::span rest(groups); !rest.empty() && !fails(model, cut, needed);) {
      const std::size_t first = bisect(0, rest.size(), [&](std::size_t given_back) {
        return fails(model, cut, joined(needed, rest.subspan(given_back)));
      });
      needed = joined(needed, rest.subspan(first, 1));
      rest = rest.subspan(first + 1);
    }
    return needed;
  }

  Moment earliest_cut(Moment failing, const Units& lost) {
    const auto fails_at = [&](Moment cut) { return fails(model, cut, lost); };
    Moment passing = lost.empty() ? failing - 1 : history.units[lost.front()].step;
    for (Moment stride = 1; passing > history.start && fails_at(passing); stride *= 2) {
      failing = std::exchange(passing, passing - std::min(stride, passing - history.start));
    }
    return bisect(failing, passing, fails_at);
  }

  std::vector<Finding> explain(const State& failed) {
    Moment cut = failed.cut;
    Units lost = failed.lost;
    UnitId newest = kNone;
    for (const Grain grain : {Grain::file, Grain::step}) {
      lost = needed_losses(cut, groups_of(history, lost, grain));
      if (!lost.empty()) newest = lost.back();
      cut = earliest_cut(cut, lost);
      std::erase_if(lost, [&](UnitId unit) { return !model.can_lose(unit, cut); });
    }
    Finding finding{model.losing(cut, lost), lost};
    finding.complaint = checkers.complaint_about(finding.state);
    if (finding.complaint.empty()) return {};
    finding.output = checkers.output();
    if (newest != kNone) cures.after_each.insert(history.likeness(history.units[newest].step));
    finding.kindest = kindest_model(cut, lost);
    const std::optional<State> uncured = try_cures(finding);
    finding.cures_suffice = !finding.cures.empty() && !uncured && !late;
    finding.cut_down = !late;
    // If the same loss fails sooner, and a sync cures that, then that sync is the answer.
    std::vector<Finding> findings = uncured ? explain(*uncured) : std::vector<Finding>();
    if (findings.empty() || findings.front().cures.empty())
      findings.insert(findings.begin(), finding);
    return findings;
  }

  Filesystem kindest_model(Moment cut, const Units& lost) {
    for (const Filesystem kinder : {Filesystem::journal, Filesystem::any_linux}) {
      if (kinder >= model.filesystem()) break;
      const Model other(history, kinder);
      const auto can_lose = [&](UnitId unit) { return other.can_lose(unit, cut); };
      if (std::ranges::all_of(lost, can_lose) && fails(other, cut, lost)) return kinder;
    }
    return model.filesystem();
  }

  // For the newest loss. Returns a state that fails although the cure is in the history.
  std::optional<State> try_cures(Finding& finding) {
    const Moment moment = finding.decisive_step(history);
    if (moment == finding.last_step()) return std::nullopt;  // no sync fits in between
    const Step& step = history.steps[moment];
    // Bytes belong on the disk before a name leads to them.
    Moment& before = finding.cure_before = finding.last_step();
    for (const auto& [named, place] : history.nodes[step.node].names) {
      if (named > moment && !step.changes_name()) before = std::min(before, named);
    }
    std::set<NodeId> candidates{step.node_to_sync()};
    if (step.kind == Kind::create && history.nodes[step.node].is_file())
      candidates.insert(step.node);
    for (const NodeId node : candidates) {
      const Model cured(history, model.filesystem(), {model.cures().after_each, before, node});
      if (cured.can_lose(finding.causes.back(), finding.state.cut)) continue;
      if (!fails(cured, finding.state.cut, finding.causes)) finding.cures.push_back(node);
    }

    // Until that sync returns, the step can still be lost, or torn at either end.
    if (fails(model, before, finding.causes)) return model.losing(before, finding.causes);
    const Units own = groups_of(history, model.unsynced(moment + 1), Grain::step).back();
    for (std::size_t i = 0; i < own.size(); ++i) {
      if ((i < 2 || i + 2 >= own.size()) && fails(model, before, {own[i]}))
        return model.losing(before, {own[i]});
    }
    return std::nullopt;
  }

  const Model& model;
  Checkers& checkers;
  const Duration deadline;
  Cures& cures;
  const History& history = model.history();
  bool late = false;
};

}  // namespace

std::vector<Finding> explain(const Model& model, Checkers& checkers, const State& failed,
                             Duration deadline, Cures& cures) {
  if (checkers.complaint_about(failed).empty()) return {};
  return Explainer{model, checkers, deadline, cures}.explain(failed);
}

}  // namespace orderfs::lab::crash
