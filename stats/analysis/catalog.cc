#include "stats/analysis/catalog.h"

#include "trace/event.h"

namespace orderfs::stats {

Catalog::Catalog(RoleRules rules) : rules_(std::move(rules)) {
  no_file_.rules = rules_.fitting_path("");
  no_process_.rules = rules_.fitting_thread("");
}

void Catalog::add(const trace::Event& event) {
  if (event.op == trace::Op::file) {
    File& file = files_[event.file] = {std::string(event.text), postgres::classify(event.text)};
    file.rules = rules_.fitting_path(file.path);
    has_wal_ = has_wal_ || file.info.kind == postgres::FileKind::wal;
  } else if (event.op == trace::Op::process) {
    const std::string_view title = trace::title_of(event);
    Process& process =
        processes_[event.process] = {std::string(title), event.offset, postgres::role_of(title),
                                     std::string(trace::thread_name_of(event))};
    if (process.role != postgres::Role::other) {
      has_server_ = true;  // its checkpoints need its own roles, so no rule applies to it
    } else {
      process.rules = rules_.fitting_thread(
          process.thread.empty() ? std::string(postgres::program_of(title)) : process.thread);
    }
  }
}

std::string_view Catalog::role_name(const Process& process, const File& file) const {
  const RoleRules::Matches rules = process.rules & file.rules;
  return rules != 0 ? actor_names().key(rules_.actor(rules)) : postgres::role_name(process.role);
}

}  // namespace orderfs::stats
