// Builds JSON by calls, which compile far faster than nested initializer lists. Times become
// seconds, what is missing becomes null, and a byte that is not UTF-8 is spelt \xNN.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "base/escape.h"
#include "base/units.h"

namespace orderfs::stats {

class JsonObject {
 public:
  using Json = nlohmann::ordered_json;

  template <typename T>
  JsonObject& add(std::string_view key, const T& value) {
    json_[valid_utf8(key)] = of(value);
    return *this;
  }
  const Json& json() const { return json_; }

  template <typename T>
  static Json of(const T& value) {
    return Json(value);
  }
  template <typename T>
  static Json of(const std::optional<T>& value) {
    return value ? of(*value) : Json();
  }
  template <typename T>
  static Json of(const std::vector<T>& list) {
    Json array = Json::array();
    for (const T& item : list) array.push_back(of(item));
    return array;
  }
  static Json of(const JsonObject& object) { return object.json_; }
  static Json of(const std::string& text) { return valid_utf8(text); }
  static Json of(Duration duration) { return to_seconds(duration); }
  static Json of(Time time) { return to_seconds(time.time_since_epoch()); }

 private:
  Json json_ = Json::object();
};

template <typename T>
std::optional<T> only_if(bool known, T value) {
  return known ? std::optional(std::move(value)) : std::nullopt;
}

template <typename List, typename Convert>
JsonObject::Json array_of(const List& list, Convert convert) {
  JsonObject::Json array = JsonObject::Json::array();
  for (const auto& item : list) array.push_back(convert(item).json());
  return array;
}

}  // namespace orderfs::stats
