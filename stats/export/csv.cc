#include <fmt/compile.h>

#include "base/escape.h"
#include "base/text.h"
#include "stats/export/export.h"
#include "stats/export/named_reader.h"
#include "trace/names.h"

namespace orderfs::stats {

std::vector<std::string> export_csv(const Source& source, Output& output) {
  NamedReader reader(source);
  output.write(
      "time_ns,duration_ns,layer,op,pid,role,path,offset,length,"
      "address,device,text,error,flags,detail,waited_for,late_ns,parts,queue_ns,service_ns\n");
  fmt::memory_buffer row;
  while (const trace::Event* event = reader.next()) {
    if (event->op == trace::Op::sample) continue;
    const bool request = trace::is_request(event->op);
    const trace::Outcome& outcome = event->outcome;
    row.clear();
    const auto out = std::back_inserter(row);
    fmt::format_to(out, FMT_COMPILE("{},{},{},{},{},{},{},{},{},"),
                   event->time.time_since_epoch().count(), outcome.duration.count(),
                   request ? "device" : "app", op_name(event->op), reader.process().pid,
                   reader.role(), csv_field(reader.path()), event->offset, event->length);
    if (request) {
      fmt::format_to(out, FMT_COMPILE("{},{},"), event->address, event->device);
    } else {
      row.append(std::string_view(",,"));
    }
    fmt::format_to(out, FMT_COMPILE("{},{},{},{},"),
                   csv_field(event->op == trace::Op::set ? trim(event->text) : event->text),
                   error_name(outcome.error), flag_names(event->flags), detail_names(*event));
    if (request) {
      fmt::format_to(out, FMT_COMPILE(",,{},{},{}\n"), event->parts, event->queue_wait.count(),
                     outcome.service.count());
    } else if (outcome.stage != Stage::none) {
      fmt::format_to(out, FMT_COMPILE("{},{},,,\n"), trace::name(outcome.stage),
                     outcome.late.count());
    } else {
      row.append(std::string_view(",,,,\n"));
    }
    output.write({row.data(), row.size()});
  }
  return reader.caveats();
}

}  // namespace orderfs::stats
