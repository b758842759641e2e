#include "stats/report/html.h"

#include <fmt/core.h>

#include "base/embedded.h"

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

}  // namespace

void begin_html(Output& output) {
  output.write(kHtmlHead);
  add_web_files(output, ".css", "style");
  output.write("<body>\n<noscript>This report draws itself with JavaScript.</noscript>\n");
}

void add_html_data(Output& output, std::string_view id, std::string_view json) {
  output.write(fmt::format("<script type=\"application/json\" id=\"{}\">{}</script>\n", id, json));
}

void end_html(Output& output) {
  add_web_files(output, ".js", "script");
  output.write("</body>\n</html>\n");
}

}  // namespace orderfs::stats::report
