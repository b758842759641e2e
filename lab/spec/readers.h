// The steps of read_spec(), in their order. Each takes the fields that the table has filled, adds
// what follows from them, and throws UsageError.
#pragma once

#include <optional>

#include "lab/spec/read_spec.h"

namespace orderfs::lab {

void read_clock(Keys& keys, RunSpec& spec);

// The values of server.include count as keys of [server]: this adds one to `keys` for each harmless
// setting that has none yet. Any other value may be a secret, and goes to spec.data.hidden. Those
// that would take the server outside its run are left out.
void read_include(Keys& keys, NamedFiles& files, RunSpec& spec);

void read_data(Keys& keys, NamedFiles& files, RunSpec& spec);
void read_workload(Keys& keys, NamedFiles& files, RunSpec& spec);
void read_actions(Keys& keys, NamedFiles& files, RunSpec& spec);
void read_machine(Keys& keys, NamedFiles& files, RunSpec& spec);

// With no server, the first stands for read_include() and read_data(), and the second comes last.
void read_directory(Keys& keys, NamedFiles& files, RunSpec& spec);
void complete_programs(Keys& keys, const NamedFiles& files, RunSpec& spec);

// What those share: a user's own programs and SQL.

// The program that `key` names, if it is given.
std::optional<TaskSpec> read_command(Keys& keys, const std::string& key, const std::string& name,
                                     NamedFiles& files);
// The keys PREFIXfigures.NAME. Adds them, and the task's duration, to spec.named_figures.
void read_figures(Keys& keys, const std::string& prefix, TaskSpec& task, RunSpec& spec);
// The psql script in the file that KEY_file names, and then the one in `key`. Each finds the files
// that it names beside the file in which it is written.
std::string read_sql(Keys& keys, const std::string& key, NamedFiles& files);

}  // namespace orderfs::lab
