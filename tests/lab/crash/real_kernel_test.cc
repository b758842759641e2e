// Seeded calls on real ext4 and xfs, which are then shut down without their logs being flushed.
// Between the calls, single pages are written back and the journal is committed at random, as the
// kernel may do at any time. ORDERFS_CRASH_SEEDS makes the test longer.
#include <sched.h>
#include <sys/mount.h>

#include "lab/stack/loop_disk.h"
#include "tests/lab/crash/random_calls.h"
#include "tests/lab/crash/states.h"

namespace orderfs::test {
namespace {

class RealDisk {
 public:
  explicit RealDisk(std::string type) : type_(std::move(type)) {
    // A namespace that another test has copied would keep the dead filesystem from its recovery.
    must(::unshare(CLONE_NEWNS));
    must(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr));
    write_file(scratch_ / "image", "");
    std::filesystem::resize_file(scratch_ / "image", 320 * kMiB);
    std::filesystem::create_directory(top());
    disk_.emplace(scratch_ / "image");
    output_of(run({"mkfs." + type_, "-q", disk_->path()}));
    must(::mount(disk_->path().c_str(), top().c_str(), type_.c_str(), 0, nullptr));
  }
  RealDisk(const RealDisk&) = delete;
  RealDisk& operator=(const RealDisk&) = delete;
  ~RealDisk() { ::umount2(top().c_str(), MNT_DETACH); }

  std::filesystem::path top() const { return scratch_ / "top"; }

  void cut_power() const {
    std::uint32_t no_log_flush = 2;
    must(::ioctl(open_file(top(), O_RDONLY).get(), _IOR('X', 125, std::uint32_t), &no_log_flush));
    must(::umount(top().c_str()));
    must(::mount(disk_->path().c_str(), top().c_str(), type_.c_str(), 0, nullptr));
  }

 private:
  std::string type_;
  TempDir scratch_;
  std::optional<lab::LoopDisk> disk_;
};

void stir(const std::filesystem::path& place, scheduler::Random& random) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(place)) {
    if (!entry.is_regular_file() || random.below(5) != 0) continue;
    const unsigned write_and_wait = SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    must(::sync_file_range(open_file(entry).get(), random.below(3) * kPageSize, kPageSize,
                           write_and_wait));
  }
  if (random.below(8) != 0) return;
  const Fd elsewhere = open_file(place.parent_path() / "elsewhere", O_WRONLY | O_CREAT | O_APPEND);
  put(elsewhere, 0, "x");
  must(::fsync(elsewhere.get()));
}

TEST_CASE("every state that ext4 or xfs leaves is one that the journal model allows", "[root]") {
  const std::string type = GENERATE("ext4", "xfs");
  const char* given = std::getenv("ORDERFS_CRASH_SEEDS");
  const std::uint64_t seeds = given != nullptr ? std::stoul(given) : 6;
  const RealDisk disk(type);
  std::size_t with_losses = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const std::filesystem::path place = disk.top() / std::to_string(seed);
    std::filesystem::create_directory(place);
    prepare_for_calls(place);
    must(::syncfs(open_file(place, O_RDONLY).get()));
    scheduler::Random random(~seed);
    const std::string calls = make_random_calls(place, seed, [&] { stir(place, random); });
    const std::string complete = listing_of(place);
    disk.cut_power();
    const std::string left = listing_of(place);
    with_losses += left != complete ? 1 : 0;

    const auto history =
        history_of(prepare_for_calls, [&](const auto& top) { make_random_calls(top, seed); });
    const lab::crash::Model model(history, lab::crash::Filesystem::journal);
    CAPTURE(type, seed, calls, complete, left);
    CHECK(any_listing(model, [&](const std::string& one) { return one == left; }));
  }
  CHECK(with_losses > 0);
  if (given != nullptr)
    fmt::print("{}: {} cuts, {} of which lost something\n", type, seeds, with_losses);
}

}  // namespace
}  // namespace orderfs::test
