// The sections of the statistics as text. Each adds nothing if it has nothing to say.
#pragma once

#include "stats/explain/explain.h"
#include "stats/format/text_layout.h"

namespace orderfs::stats {

using Row = TextLayout::Row;

inline Row operator+(Row row, const Row& more) {
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

// role_sections.cc
Row order_cells(const Order& order);      // ascending, adjacent and mean run
Row flush_cells(const Latency& flushes);  // count, median, p99 and longest
void add_calls_section(TextLayout& layout, const Summary& summary);
void add_requests_section(TextLayout& layout, const Summary& summary);
void add_wal_section(TextLayout& layout, const Summary& summary);
void add_latency_section(TextLayout& layout, const Summary& summary);

// stretch_sections.cc
void add_checkpoint_sections(TextLayout& layout, const Summary& summary);
void add_unsynced_section(TextLayout& layout, const Summary& summary);
void add_segment_section(TextLayout& layout, const Summary& summary);

// explanation_text.cc
void add_finding(TextLayout& layout, const Explanation& explanation);

// stall_sections.cc
void add_stalls(TextLayout& layout, std::string_view title, const std::vector<Stall>& stalls,
                const Summary& summary);

}  // namespace orderfs::stats
