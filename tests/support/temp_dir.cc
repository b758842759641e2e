#include "tests/support/temp_dir.h"

#include <sys/stat.h>

#include <cstdlib>

#include "base/error.h"

namespace orderfs::test {

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "orderfs-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw Error("mkdtemp: {}", errno_text(errno));
  ::chmod(name.c_str(), 0755);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace orderfs::test
