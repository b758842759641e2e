// Failures off the I/O path. The message is one line that gives the cause and what to do.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace orderfs {

// The work failed: exit status 1.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The request made no sense: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

inline std::string errno_text(int error) { return std::generic_category().message(error); }

}  // namespace orderfs
