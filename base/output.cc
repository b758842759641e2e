#include "base/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.h"

namespace orderfs {

Output::Output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs)
    : name_("'" + path.string() + "'") {
  std::error_code ignored;
  for (const std::filesystem::path& input : inputs) {
    if (std::filesystem::equivalent(path, input, ignored)) {
      throw UsageError("{} is also the input; choose another name for the output", name_);
    }
  }
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (path.empty() || path == "-") {
    name_ = "standard output";
    fd_.reset(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(old.st_mode)) {
    fd_.reset(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    if (exists && ::access(path.c_str(), W_OK) != 0) fail(errno);
    target_ = exists ? std::filesystem::canonical(path) : path;
    const mode_t mode = exists ? old.st_mode & 0777 : 0666;
    // A killed process leaves its file behind, and in a container the next has the same pid.
    for (int attempt = 0;; ++attempt) {
      partial_ = target_.parent_path() / fmt::format("orderfs-{}-{}.partial", ::getpid(), attempt);
      fd_.reset(::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
      if (fd_ || errno != EEXIST) break;
    }
  }
  if (!fd_) fail(errno);
}

Output::~Output() {
  if (!partial_.empty()) ::unlink(partial_.c_str());
}

void Output::write(std::string_view data) {
  buffer_ += data;
  if (buffer_.size() >= 256 * kKiB) drain();
}

Fd Output::duplicate() const {
  Fd copy(::fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy) fail(errno);
  return copy;
}

bool Output::is_terminal() const { return ::isatty(fd_.get()) == 1; }

void Output::commit() {
  drain();
  if (!partial_.empty() && ::fsync(fd_.get()) != 0) fail(errno);
  if (::close(fd_.release()) != 0) fail(errno);
  if (partial_.empty()) return;
  if (std::rename(partial_.c_str(), target_.c_str()) != 0) fail(errno);
  partial_.clear();
  // A directory that cannot be read or synced leaves the older file at worst.
  const Fd directory(::open((target_.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC));
  ::fsync(directory.get());
}

void Output::drain() {
  if (const int error = write_all(fd_.get(), buffer_)) fail(error);
  buffer_.clear();
}

void Output::fail(int error) const { throw Error("cannot write {}: {}", name_, errno_text(error)); }

}  // namespace orderfs
