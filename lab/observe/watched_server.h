// The server that psql finds, read by SQL that needs no privilege.
#pragma once

#include <sys/types.h>

#include "lab/observe/sample.h"

namespace orderfs::lab {

struct ServerFacts {
  int version = 0;  // the major one
  std::string database;
  Bytes size = 0;                               // of that database
  std::map<std::string, std::string> settings;  // that are not at their defaults, with units
  std::vector<std::string> left_out;            // the names of further ones
  std::vector<pid_t> own_processes;             // none if it is reached over a network
  std::string data_directory;                   // if this user may know it
  Duration checkpoint_timeout{};
};

// These throw Error and Interrupted.
ServerFacts read_server_facts();
Sample sample_server(int version);

}  // namespace orderfs::lab
