#include <fmt/core.h>

#include <utility>

#include "stats/format/numbers.h"
#include "stats/text/sections.h"
#include "stats/text/text.h"

namespace orderfs::stats {

void add_finding(TextLayout& layout, const Explanation& explanation) {
  if (explanation.episodes.empty()) return layout.paragraph(explanation.calm, "Finding   ");
  const char* lead = "Finding   ";
  for (const std::string& sentence : explanation.episodes.front().sentences) {
    layout.paragraph(sentence, std::exchange(lead, "          "));
  }
  layout.paragraph(explanation.episodes.front().advice_sentence(), lead);
  if (const std::size_t more = explanation.episodes.size() - 1; more != 0) {
    layout.paragraph(fmt::format("orderfs explain shows {}.", counted(more, "other cause")), lead);
  }
}

std::string explanation_text(const Explained& explained, const std::string& test_command) {
  constexpr std::size_t kShownInFull = 3;
  const Explanation& explanation = explained.explanation;
  TextLayout layout;
  layout.paragraph(explanation.calm, "");
  for (std::size_t i = 0; i < explanation.episodes.size(); ++i) {
    const Episode& episode = explanation.episodes[i];
    if (i != 0 && i <= kShownInFull) layout.blank_line();
    if (i >= kShownInFull) {
      layout.paragraph(fmt::format("Also {}: {}", episode.cause, episode.sentences.front()), "");
      continue;
    }
    for (const std::string& sentence : episode.sentences) layout.paragraph(sentence, "");
    layout.paragraph(episode.advice_sentence(), "");
    if (i == 0 && !test_command.empty()) layout.line("To test the first: " + test_command);
  }
  if (explanation.notes.size() + explained.summary.warnings.size() != 0) layout.blank_line();
  for (const std::string& note : explanation.notes) layout.paragraph(note, "Note      ");
  for (const std::string& warning : explained.summary.warnings)
    layout.paragraph(warning, "Warning   ");
  return layout.text();
}

}  // namespace orderfs::stats
