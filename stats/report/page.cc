#include "stats/report/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "base/embedded.h"
#include "stats/report/tables.h"

namespace orderfs::stats::report {

std::span<const EmbeddedFile> web_files();  // stats/CMakeLists.txt lists them

namespace {

// The content security policy makes the browser refuse any network request.
constexpr std::string_view kHtmlHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>orderfs report</title>
)";

void add_web_files(Output& output, std::string_view extension, std::string_view element) {
  for (const EmbeddedFile& file : web_files()) {
    if (!file.name.ends_with(extension)) continue;
    output.write(fmt::format("<{0}>\n{1}\n</{0}>\n", element, file.content));
  }
}

// With no '<' in it, no text can end the element or open a comment.
std::string data_element(std::string_view id, const nlohmann::json& value) {
  const std::string text = value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return fmt::format("<script type=\"application/json\" id=\"{}\">{}</script>\n", id,
                     boost::replace_all_copy(text, "<", "\\u003c"));
}

// Those of the machine, the server and the host, and what the run assumed.
TextMap settings_of(const Subject& subject) {
  TextMap settings;
  const auto add = [&settings](const std::string& group, const TextMap& values) {
    for (const auto& [key, value] : values) settings[group + ": " + clipped(key)] = clipped(value);
  };
  if (subject.run != nullptr) {
    add("machine", subject.run->machine);
    add("server", subject.run->server);
    add("host", subject.run->environment);
    for (const auto& [key, guess] : subject.run->assumed) add("assumed", {{key, guess.value}});
  } else if (subject.recording) {
    add("machine", subject.recording->summary.settings);
  }
  return settings;
}

// Those that are not `common`. One that the subject lacks is empty.
TextMap own_settings(const Subject& subject, const TextMap& common) {
  TextMap own = settings_of(subject);
  for (const auto& [key, value] : common) {
    if (own[key] == value) own.erase(key);
  }
  return own;
}

}  // namespace

void write_page(const Results& results, std::vector<Subject>& subjects, const Axes& axes,
                Bytes data_limit, Output& output) {
  const TextMap common = settings_of(subjects.front());
  nlohmann::json data = index_data(results, subjects, axes);
  data["settings"] = common;
  const std::string index = data_element("index", data);
  const Detail detail((data_limit - std::min<Bytes>(index.size(), data_limit / 2)) /
                      subjects.size());

  output.write(kHtmlHead);
  add_web_files(output, ".css", "style");
  output.write("<body>\n<noscript>This report draws itself with JavaScript.</noscript>\n" + index);
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    Subject& subject = subjects[i];
    data = run_data(results, subject, detail);
    data["settings"] = own_settings(subject, common);
    std::string run;
    do {
      data["clouds"] = clouds_data(subject, axes);
      run = data_element(fmt::format("run-{}", i), data);
    } while (run.size() > detail.size && subject.recording && subject.recording->clouds.thin());
    output.write(run);
  }
  add_web_files(output, ".js", "script");
  output.write("</body>\n</html>\n");
}

}  // namespace orderfs::stats::report
