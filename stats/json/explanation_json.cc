// The fields of `orderfs explain --json`. They are a promise: add to them, and never rename.
#include <fmt/format.h>

#include "stats/format/json_object.h"
#include "stats/json/json.h"

namespace orderfs::stats {
namespace {

JsonObject of_range(const TimeRange& range) {
  return JsonObject().add("from_s", range.from).add("to_s", range.to);
}

}  // namespace

JsonObject episode_json(const Episode& episode) {
  return of_range(episode)
      .add("cause", episode.cause)
      .add("who", episode.who)
      .add("limit", episode.limit)
      .add("advice", episode.advice)
      .add("thin", episode.thin)
      .add("waited", episode.waited)
      .add("worst_s", episode.worst)
      .add("usual_s", episode.usual)
      .add("count", episode.stalls.size())
      .add("every_s", episode.every)
      .add("slow_share", episode.slow_share)
      .add("text", fmt::to_string(fmt::join(episode.sentences, " ")))
      .add("stalls", array_of(episode.stalls, of_range));
}

JsonObject explanation_json(const Explained& explained, const std::string& test_command) {
  return JsonObject()
      .add("version", 1)
      .add("basis", basis_name(explained.summary.call_basis()))
      .add("episodes", array_of(explained.explanation.episodes, episode_json))
      .add("command", only_if(!test_command.empty(), test_command))
      .add("notes", explained.explanation.notes)
      .add("warnings", explained.summary.warnings);
}

}  // namespace orderfs::stats
