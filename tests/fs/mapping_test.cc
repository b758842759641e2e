// A shared mapping and writes that go past the kernel's cache, in the same pages.
#include <sys/mman.h>

#include <atomic>
#include <random>

#include "fs/store/kernel_pages.h"
#include "tests/fs/files.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

// Keeps storing new numbers at the start of a file.
class Storer {
 public:
  explicit Storer(const std::filesystem::path& path)
      : page_(::mmap(nullptr, kPageSize, PROT_READ | PROT_WRITE, MAP_SHARED, open_file(path).get(),
                     0)) {
    REQUIRE(page_ != MAP_FAILED);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        *static_cast<volatile long*>(page_) = ++last_;
        std::this_thread::yield();
      }
    });
  }
  Storer(const Storer&) = delete;
  Storer& operator=(const Storer&) = delete;
  ~Storer() {
    thread_ = {};
    ::munmap(page_, kPageSize);
  }

  // The last number, which has been synced.
  long finish() {
    thread_ = {};
    must(::msync(page_, kPageSize, MS_SYNC));
    return last_;
  }

 private:
  void* page_;
  long last_ = 0;
  std::jthread thread_;
};

}  // namespace

TEST_CASE("a shared mapping undoes no synced write in its page, and loses no store to one") {
  const std::string policy = GENERATE("passthrough", "elevator");
  const auto [reads, open_flags, later_flags] = GENERATE(table<std::string, int, int>(
      {{"traced", 0, 0}, {"cached", O_DIRECT, 0}, {"cached", 0, O_DIRECT}}));
  CAPTURE(policy, reads, open_flags, later_flags);
  Mount mount;
  // An older kernel maps only such a name under --reads traced.
  const std::string name = linux_is_at_least(6, 6) ? "f" : "f-shm";
  write_file(mount.backing() / name, std::string(kPageSize, '.'));
  mount.mount(under(policy, {"--reads", reads}));
  const Fd fd = open_file(mount / name, O_RDWR | open_flags);
  if (later_flags != 0) must(::fcntl(fd.get(), F_SETFL, later_flags));
  const Fd backing = open_file(mount.backing() / name, O_RDONLY);

  // A source in a page that is not mapped yet is fetched after the kernel has dropped the target,
  // and before it sends the write. So every write finds the target cached again.
  void* source = ::mmap(nullptr, kPageSize, PROT_READ, MAP_SHARED, fd.get(), 0);
  REQUIRE(source != MAP_FAILED);
  Storer storer(mount / name);
  int undone = 0;
  for (int round = 0; round < 150; ++round) {
    const std::string bytes = pattern(512, round);
    put(fd, 1024, bytes);
    put(fd, 2048, {static_cast<const char*>(source) + 1024, 512});
    must(::fsync(fd.get()));
    undone += get(backing, 1024, 512) != bytes || get(backing, 2048, 512) != bytes;
  }
  ::munmap(source, kPageSize);
  CHECK(undone == 0);
  const long last = storer.finish();
  CHECK(get(backing, 0, sizeof last) ==
        std::string(reinterpret_cast<const char*>(&last), sizeof last));
}

TEST_CASE("a store through a mapping replaces what a direct write has put there") {
  const Mount mount(under("elevator"));
  const Fd direct = open_file(mount / "f", O_RDWR | O_CREAT | O_DIRECT);
  const Fd cached = open_file(mount / "f");
  put(direct, 0, pattern(kPageSize));
  auto* page = static_cast<char*>(
      ::mmap(nullptr, kPageSize, PROT_READ | PROT_WRITE, MAP_SHARED, cached.get(), 0));
  REQUIRE(page != MAP_FAILED);
  page[0] = 'a';
  put(direct, 0, pattern(kPageSize, 1));
  // The page comes back by a write, with no read, or else by the store itself.
  if (GENERATE(false, true)) put(cached, 0, pattern(kPageSize, 1));
  page[0] = 'b';
  must(::msync(page, kPageSize, MS_SYNC));
  ::munmap(page, kPageSize);
  CHECK(read_file(mount.backing() / "f") == "b" + pattern(kPageSize, 1).substr(1));
}

TEST_CASE("the stale bytes are those written past the cache since it last got them") {
  fs::KernelPages pages;
  fs::KernelPages::Claim(pages, {0, 64}).note_cached();
  std::string expected(64, '.');
  std::mt19937 random(1);
  const auto any_range = [&] { return Range{random() % 48, 1 + random() % 16}; };
  for (int step = 0; step < 2000; ++step) {
    const Range changed = any_range();
    const bool bypasses = random() % 2 == 0;
    fs::KernelPages::Claim claim(pages, changed);
    bypasses ? claim.note_bypassed() : claim.note_cached();
    claim.end();
    expected.replace(changed.offset, changed.length, changed.length, bypasses ? 'x' : '.');

    const Range asked = any_range();
    std::string found(asked.length, '.');
    for (const Range stale : fs::KernelPages::Claim(pages, asked).stale()) {
      found.replace(stale.offset - asked.offset, stale.length, stale.length, 'x');
    }
    REQUIRE(found == expected.substr(asked.offset, asked.length));
  }
}
