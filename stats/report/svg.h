// An SVG document, drawn shape by shape. Units are pixels, from the top left corner.
#pragma once

#include <string>
#include <string_view>

namespace orderfs::stats::report {

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

struct Lettering {
  double size = 11;
  std::string_view colour = "#5b646d";
  std::string_view anchor = "start";  // or "middle" or "end"
  bool bold = false;
  bool upright = false;  // it reads from the bottom up

  // Generous, since the reader's fonts are not known.
  double letter_width() const { return size * (bold ? 0.66 : 0.58); }
};

class Svg {
 public:
  void rectangle(const Box& box, std::string_view colour);
  void stroke(std::string_view path, std::string_view colour, double width = 1);
  // `words` may be any bytes. `y` is their baseline.
  void text(double x, double y, std::string_view words, const Lettering& lettering = {});
  // Breaks the words into lines below `top`, and returns where they end.
  double paragraph(double x, double top, double width, std::string_view words,
                   const Lettering& lettering);

  std::string document(double width, double height) const;

 private:
  std::string shapes_;
};

}  // namespace orderfs::stats::report
