#include "lab/stack/real_stack.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "lab/server/cluster_copy.h"
#include "lab/spec/server_settings.h"
#include "lab/stack/linux_settings.h"

namespace orderfs::lab {
namespace {

// A route's image lies in the directory that the route holds, and so on its device.
std::filesystem::path directory_of(const scheduler::Route& route) {
  return split_list(route.paths).front();
}

constexpr const char* kImageName = "image";

// Returns the directory that holds them.
std::filesystem::path make_images(const RunSpec& spec, const RunDirectory& directory) {
  const Bytes size = 3 * (spec.data.approximate_size + max_wal_size(spec.server)) + kGiB;
  make_image(spec.stack, directory.data() / kImageName, size, spec.measure.step_limit);
  for (const scheduler::Route& route : spec.machine.routes) {
    make_image(spec.stack, directory.data() / directory_of(route) / kImageName, size,
               spec.measure.step_limit);
  }
  return directory.data();
}

RunSpec passing_through(RunSpec spec) {
  spec.machine = machine_beneath(spec.machine);
  spec.machine.policy = scheduler::PolicyKind::passthrough;
  return spec;
}

void for_each_file(const std::filesystem::path& top, const std::function<int(int)>& step) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(top)) {
    if (!std::filesystem::is_regular_file(entry.symlink_status())) continue;
    throw_if_interrupted();
    const Fd file(::open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || step(file.get()) != 0) {
      throw Error("cannot write out or read {}: {}", entry.path().string(), errno_text(errno));
    }
  }
}

}  // namespace

RealStack::RealStack(const RunSpec& spec, const std::filesystem::path& cluster,
                     const RunDirectory& directory, const std::filesystem::path& folder)
    : limit_(spec.measure.step_limit),
      top_(directory.real_filesystem()),
      mount_(passing_through(spec), make_images(spec, directory), directory.mountpoint(),
             folder / "", wall_clock()) {
  filesystems_.emplace_back(spec, spec.machine, directory.mountpoint() / kImageName, top_);
  for (const scheduler::Route& route : spec.machine.routes) {
    filesystems_.emplace_back(spec, route.storage,
                              directory.mountpoint() / directory_of(route) / kImageName,
                              data() / directory_of(route));
  }
  copy_every_block(cluster, data(), limit_);
  settle();
  if (spec.machine.cache.size == 0) fill_page_cache();
  mount_.set_policy(machine_beneath(spec.machine).policy, limit_);
}

void RealStack::settle() {
  mount_.set_policy(scheduler::PolicyKind::passthrough, limit_);
  for (const RealFilesystem& filesystem : filesystems_) filesystem.sync(limit_);
  for_each_file(data(), [](int file) { return ::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED); });
}

// As in the model, whose unlimited cache never misses. Linux dirties and writes whole folios, and
// readahead would make large ones. A server's scattered reads leave small ones, and so does this.
void RealStack::fill_page_cache() const {
  std::vector<char> buffer(kMiB);
  for_each_file(data(), [&](int file) {
    ::posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
    ssize_t got = 0;
    do {
      got = ::read(file, buffer.data(), buffer.size());
    } while (got > 0);
    return static_cast<int>(got);
  });
}

void RealStack::finish() {
  filesystems_.unmount();
  mount_.unmount(limit_);
}

}  // namespace orderfs::lab
