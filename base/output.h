// A command's output. Not thread-safe.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/fd.h"

namespace orderfs {

// A regular file appears whole on commit(); until then an older one is untouched. Standard output,
// pipes and devices are written directly. Every method throws Error.
class Output {
 public:
  // "" and "-" are standard output. Refuses a path that is one of `inputs`.
  explicit Output(const std::filesystem::path& path,
                  std::span<const std::filesystem::path> inputs = {});
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  void write(std::string_view data);
  // Another descriptor of the file, for a writer with a buffer of its own.
  Fd duplicate() const;
  bool is_terminal() const;
  void commit();

 private:
  void drain();
  [[noreturn]] void fail(int error) const;

  std::string name_;
  std::filesystem::path target_;  // empty when written directly
  std::filesystem::path partial_;
  Fd fd_;
  std::string buffer_;
};

}  // namespace orderfs
