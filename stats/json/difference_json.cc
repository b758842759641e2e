// The fields of `orderfs diff --json` for traces. They are a promise: add to them, and never
// rename.
#include <cmath>

#include "stats/format/json_object.h"
#include "stats/json/json.h"

namespace orderfs::stats {
namespace {

JsonObject of_side(const Difference::Side& side) {
  return JsonObject()
      .add("source", side.name)
      .add("begin_s", side.summary.run.begin)
      .add("end_s", side.summary.run.end)
      .add("warnings", side.summary.warnings);
}

JsonObject& add_groups(JsonObject& object, const std::vector<Difference::Group>& groups) {
  for (const Difference::Group& group : groups) {
    JsonObject figures = JsonObject().add("basis", group.basis);
    for (const Difference::Figure& figure : group.figures) {
      const auto number = [&figure](std::optional<double> value) {
        const bool whole = value && figure.unit == Difference::Unit::count;
        return whole ? JsonObject::of(std::llround(*value)) : JsonObject::of(value);
      };
      figures.add(figure.key, JsonObject()
                                  .add("a", number(figure.a))
                                  .add("b", number(figure.b))
                                  .add("difference", number(figure.difference()))
                                  .add("change", figure.change()));
    }
    object.add(group.key, figures);
  }
  return object;
}

}  // namespace

std::string to_json(const Difference& difference) {
  JsonObject settings;
  for (const auto& [key, setting] : difference.settings()) {
    settings.add(key, JsonObject().add("a", setting.a).add("b", setting.b));
  }
  JsonObject object;
  object.add("version", 1)
      .add("kind", "traces")
      .add("a", of_side(difference.a))
      .add("b", of_side(difference.b))
      .add("warnings", difference.warnings())
      .add("settings", settings);
  JsonObject roles;
  add_groups(object, difference.groups()).add("roles", add_groups(roles, difference.roles()));
  return object.json().dump(2) + "\n";
}

}  // namespace orderfs::stats
