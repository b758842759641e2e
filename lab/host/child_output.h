// What a child process prints. It prints into memory, which cannot lose a line, and the runner
// copies that to the log: so a full disk is an error here, and no secret reaches a file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/fd.h"

namespace orderfs::lab {

class ChildOutput {
 public:
  // Without a log, it keeps all that is printed. Throws Error.
  ChildOutput(std::filesystem::path log, std::vector<std::string> secrets);

  int descriptor() const { return memory_.get(); }
  // Copies the new lines to the log; if the child has `ended`, an unfinished one too. Throws Error.
  void keep(bool ended);
  // With a log, only the last megabyte.
  std::string text() const;
  std::string without_secrets(std::string text) const;

 private:
  Bytes size() const;
  std::string part(Bytes from, Bytes length) const;

  std::filesystem::path path_;
  std::vector<std::string> secrets_;
  Fd memory_;
  Fd log_;
  Bytes kept_ = 0;
};

// The lines of a program's output that say why it failed, as one line.
std::string cause_in(std::string_view output);

}  // namespace orderfs::lab
