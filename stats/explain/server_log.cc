#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "base/escape.h"
#include "stats/explain/logs.h"

namespace orderfs::stats::explain {
namespace {

using LogMessage = std::pair<Duration, std::string>;  // its Unix time, and its text

constexpr std::string_view kDateShape = "0000-00-00 00:00:00";  // %t and %m of log_line_prefix
constexpr std::string_view kEpochShape = "0000000000.000";      // %n
constexpr std::size_t kCsvMessageField = 13;

// Minutes east of UTC, for the names that mean one thing. CST and IST do not.
constexpr std::pair<std::string_view, int> kZones[] = {
    {"UTC", 0},    {"GMT", 0},    {"WET", 0},    {"WEST", 60},  {"BST", 60},   {"CET", 60},
    {"CEST", 120}, {"EET", 120},  {"EEST", 180}, {"MSK", 180},  {"HKT", 480},  {"JST", 540},
    {"KST", 540},  {"AEST", 600}, {"AEDT", 660}, {"NZST", 720}, {"NZDT", 780}, {"EDT", -240},
    {"EST", -300}, {"CDT", -300}, {"MDT", -360}, {"MST", -420}, {"PDT", -420}, {"PST", -480}};

// From the first place in `text` that has this shape, in which 0 stands for any digit.
std::string_view from_shape(std::string_view text, std::string_view shape) {
  const auto fits = [](char one, char wanted) {
    return wanted == '0' ? one >= '0' && one <= '9' : one == wanted;
  };
  return {std::search(text.begin(), text.end(), shape.begin(), shape.end(), fits), text.end()};
}

// The Unix time of a date in `zone`, which is a name, +HH or +HHMM.
std::time_t in_zone(std::tm date, std::string_view zone, const LogLines& lines) {
  std::tm local = date;
  local.tm_isdst = -1;
  if (const std::time_t time = std::mktime(&local); local.tm_zone && zone == local.tm_zone) {
    return time;
  }
  if (const auto number = number_in<std::int16_t>(zone.substr(zone.starts_with('+') ? 1 : 0))) {
    return ::timegm(&date) -
           60L * (zone.size() > 3 ? *number / 100 * 60 + *number % 100 : *number * 60);
  }
  for (const auto& [name, minutes] : kZones) {
    if (name == zone) return ::timegm(&date) - 60L * minutes;
  }
  throw lines.refusal("the time zone is not known; set TZ to the server's log_timezone");
}

std::optional<Duration> time_in(std::string_view text, const LogLines& lines) {
  std::string_view rest = from_shape(text, kDateShape);
  if (rest.empty()) {
    rest = from_shape(text, kEpochShape);
    const std::optional<double> seconds = take_number<double>(rest);
    return seconds && *seconds < 9e9 ? std::optional(from_seconds(*seconds)) : std::nullopt;
  }
  std::tm date{};
  const std::string whole(rest.substr(0, kDateShape.size()));
  if (::strptime(whole.c_str(), "%Y-%m-%d %H:%M:%S", &date) == nullptr || date.tm_year > 300 ||
      date.tm_year < 70) {
    return std::nullopt;
  }
  rest.remove_prefix(kDateShape.size());
  const double fraction =
      rest.starts_with('.') ? take_number<double>(rest, std::chars_format::fixed).value_or(0) : 0;
  rest = trim(rest);
  const std::string_view zone =
      rest.substr(0, rest.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ+-0123456789"));
  return std::chrono::seconds(in_zone(date, zone, lines)) + from_seconds(fraction);
}

// Any other line is of a lower severity, continues a message, or is some child's own output.
std::optional<LogMessage> plain_message(LogLines& lines) {
  const std::string& line = lines.line();
  const std::size_t colon = line.find(":  ");
  if (colon == std::string::npos || line.starts_with('\t')) return std::nullopt;
  const std::string_view prefix = std::string_view(line).substr(0, colon);
  const std::optional<Duration> time = time_in(prefix, lines);
  if (!time && prefix.ends_with("LOG")) {
    throw lines.refusal("the line has no time; put %m into log_line_prefix");
  }
  if (!time) return std::nullopt;
  return LogMessage{*time, prefix.ends_with("LOG") ? line.substr(colon + 3) : ""};
}

// A quoted field may run over several lines.
std::optional<LogMessage> csv_message(LogLines& lines) {
  const std::optional<Duration> time =
      time_in(lines.line().substr(0, lines.line().find(',')), lines);
  std::string text;
  std::size_t field = 0;
  bool quoted = false;
  do {
    char previous = 0;
    for (const char letter : lines.line()) {
      if (letter == '"') quoted = !quoted;
      if (letter == ',' && !quoted) {
        ++field;
      } else if (field == kCsvMessageField && (letter != '"' || (quoted && previous == '"'))) {
        text += letter;
      }
      previous = letter;
    }
    if (quoted && field == kCsvMessageField) text += '\n';
  } while (time && quoted && lines.next());
  if (time && field > kCsvMessageField && !quoted) return LogMessage{*time, text};
  if (lines.cut_short()) return std::nullopt;
  throw lines.refusal("this is not a record of a csvlog");
}

std::optional<LogMessage> json_message(LogLines& lines) {
  // The server writes its messages in any encoding, and JSON is read only as UTF-8.
  std::string line = lines.line();
  if (valid_utf8(line) != line)
    std::ranges::replace_if(
        line, [](char byte) { return (byte & 0x80) != 0; }, '?');
  auto record = nlohmann::json::parse(line, nullptr, false);
  if (record.is_object() && record["timestamp"].is_string()) {
    if (const auto time = time_in(record["timestamp"].get<std::string>(), lines)) {
      return LogMessage{*time,
                        record["message"].is_string() ? record["message"].get<std::string>() : ""};
    }
  }
  if (lines.cut_short()) return std::nullopt;
  throw lines.refusal("this is not a record of a jsonlog");
}

}  // namespace

void read_server_log(const std::filesystem::path& path,
                     const std::function<void(Duration, std::string_view)>& take) {
  LogLines lines(path);
  std::optional<LogMessage> (*read)(LogLines&) = nullptr;
  std::optional<Error> nothing_read;  // about the first line, until there is a message
  while (lines.next()) {
    const std::string_view line = lines.line();
    if (trim(line).empty()) continue;
    if (read == nullptr) {
      // A plain line may have many commas too, but only after its severity.
      const std::size_t commas = std::ranges::count(line.substr(0, line.find(":  ")), ',');
      read = line.starts_with('{')        ? json_message
             : commas >= kCsvMessageField ? csv_message
                                          : plain_message;
      nothing_read = lines.refusal("this is not a server's log in plain, CSV or JSON format");
    }
    if (const std::optional<LogMessage> message = read(lines)) {
      nothing_read.reset();
      take(message->first, message->second);
    }
  }
  if (nothing_read) throw Error(*nothing_read);
}

}  // namespace orderfs::stats::explain
