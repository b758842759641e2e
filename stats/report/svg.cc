#include "stats/report/svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/property_tree/detail/xml_parser_utils.hpp>

#include "base/escape.h"
#include "base/text.h"

namespace orderfs::stats::report {

void Svg::rectangle(const Box& box, std::string_view colour) {
  shapes_ += fmt::format("<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'/>\n",
                         box.x, box.y, box.width, box.height, colour);
}

void Svg::stroke(std::string_view path, std::string_view colour, double width) {
  shapes_ += fmt::format("<path fill='none' stroke='{}' stroke-width='{}' d='{}'/>\n", colour,
                         width, path);
}

void Svg::text(double x, double y, std::string_view words, const Lettering& lettering) {
  shapes_ += fmt::format(
      "<text transform='translate({:.1f} {:.1f}){}' font-size='{}' fill='{}' "
      "text-anchor='{}'{}>{}</text>\n",
      x, y, lettering.upright ? " rotate(-90)" : "", lettering.size, lettering.colour,
      lettering.anchor, lettering.bold ? " font-weight='bold'" : "",
      boost::property_tree::xml_parser::encode_char_entities(printable(valid_utf8(words))));
}

double Svg::paragraph(double x, double top, double width, std::string_view words,
                      const Lettering& lettering) {
  const auto room = static_cast<std::size_t>(width / lettering.letter_width());
  while (!words.empty()) {
    const std::size_t length =
        words.size() <= room ? words.size() : std::min(words.rfind(' ', room), words.size());
    text(x, top + lettering.size, words.substr(0, length), lettering);
    words.remove_prefix(std::min(length + 1, words.size()));
    top += 1.4 * lettering.size;
  }
  return top;
}

std::string Svg::document(double width, double height) const {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0:.0f}' height='{1:.0f}' "
      "viewBox='0 0 {0:.0f} {1:.0f}' font-family='sans-serif'>\n"
      "<rect width='100%' height='100%' fill='white'/>\n{2}</svg>\n",
      width, height, shapes_);
}

}  // namespace orderfs::stats::report
