// The states that each model allows, against lists that were worked out from its rules.
#include "lab/crash/search.h"
#include "tests/lab/crash/random_calls.h"
#include "tests/lab/crash/states.h"

namespace orderfs::test {
namespace {

using lab::crash::Filesystem;
using Listings = std::set<std::string>;

// `put FILE LETTER COUNT [OFFSET [FLAG]]` writes with one call.
lab::crash::History history_of_shell(const std::string& before, const std::string& script,
                                     Bytes block = kPageSize) {
  const auto in = [](const std::string& commands) {
    return [commands](const std::filesystem::path& top) {
      const std::string put =
          R"(put() { printf "%$3s" "" | tr ' ' $2 | dd of=$1 bs=$3 seek=${4:-0} iflag=fullblock oflag=seek_bytes${5:+,$5} conv=notrunc; };)";
      output_of(run({"sh", "-ec", put + "cd \"$0\";" + commands, top}));
    };
  };
  return history_of(in(before), in(script), block);
}

Listings allowed(const lab::crash::History& history,
                 Filesystem filesystem = Filesystem::any_linux) {
  Listings all;
  any_listing({history, filesystem}, [&](const std::string& one) {
    all.insert(one);
    return false;
  });
  return all;
}

TEST_CASE("a file's sync keeps its creation and its new parents, except under posix") {
  const auto history = history_of_shell("", "mkdir d; put d/f x 5; sync -d d/f");
  CHECK(allowed(history, Filesystem::journal) == Listings{"d/ d/f=5x"});
  CHECK(allowed(history) == Listings{"d/ d/f=5x"});
  CHECK(allowed(history, Filesystem::posix) == Listings{"", "d/", "d/ d/f=5x"});
}

TEST_CASE("a directory's sync keeps a rename, and not the bytes behind it") {
  const auto history = history_of_shell("put f o 3", "put t n 5; mv t f; sync .");
  for (const auto model : {Filesystem::journal, Filesystem::any_linux, Filesystem::posix}) {
    CHECK(allowed(history, model) == Listings{"f=", "f=5.", "f=5n"});
  }
}

TEST_CASE("fsync keeps a file's rename, and fdatasync does not") {
  CHECK(allowed(history_of_shell("put a o 3", "mv a b; put b n 3; sync b")) == Listings{"b=3n"});
  CHECK(allowed(history_of_shell("put a o 3", "mv a b; put b n 3; sync -d b")) ==
        Listings{"a=3n", "b=3n"});
}

TEST_CASE("names survive as one prefix only under journal") {
  const auto unsynced = history_of_shell("touch a", "rm a; ln -s a b");
  CHECK(allowed(unsynced, Filesystem::journal) == Listings{"a=", "", "b>a"});
  CHECK(allowed(unsynced) == Listings{"a=", "", "b>a", "a= b>a"});
  const auto synced = history_of_shell("touch a", "rm a; touch b; sync b");
  CHECK(allowed(synced, Filesystem::journal) == Listings{"b="});
  CHECK(allowed(synced) == Listings{"a= b=", "b="});
}

TEST_CASE("changes that share a name, an inode or an emptied directory keep their order") {
  CHECK(allowed(history_of_shell("put a o 1", "ln a b; chmod +x b; rm a")) ==
        Listings{"a=1o", "a=1o b=1o", "a*=1o b*=1o", "b*=1o"});
  CHECK(allowed(history_of_shell("put a o 1", "rm a; mkdir a")) == Listings{"a=1o", "", "a/"});
  CHECK(allowed(history_of_shell("mkdir d; touch d/f", "mv d/f f; rmdir d")) ==
        Listings{"d/ d/f=", "d/ f=", "f="});
}

TEST_CASE("any of the blocks survive, and within a block the writes do in order") {
  CHECK(allowed(history_of_shell("put f o 8192", "put f n 2 4095")) ==
        Listings{"f=8192o", "f=4095o1n4096o", "f=4096o1n4095o", "f=4095o2n4095o"});
  const char* two_sectors = "put f a 1 0; put f b 1 512";
  CHECK(allowed(history_of_shell("put f o 513", two_sectors)) ==
        Listings{"f=513o", "f=1a512o", "f=1a511o1b"});
  CHECK(allowed(history_of_shell("put f o 513", two_sectors, 512)).contains("f=512o1b"));
}

TEST_CASE("bytes that follow a truncation never lie over the old ones") {
  CHECK(allowed(history_of_shell("put f o 9", ": >f; put f n 2")) ==
        Listings{"f=9o", "f=", "f=2.", "f=2n"});
}

TEST_CASE("a synchronous write covers its own range, and syncfs covers all") {
  CHECK(allowed(history_of_shell("put f o 8192", "put f a 4096; put f b 4096 4096 dsync")) ==
        Listings{"f=4096o4096b", "f=4096a4096b"});
  const std::string syncfs = fmt::format("put f n 1; mkdir d; '{}' sync .", orderfs_path());
  CHECK(allowed(history_of_shell("", syncfs), Filesystem::posix) == Listings{"d/ f=1n"});
}

TEST_CASE("a file may end with a page that was written into a hole") {
  const auto history = history_of_shell("touch f", "put f a 1 8192; put f b 1 0 dsync");
  CHECK(allowed(history) == Listings{"f=1b4095.", "f=1b8192.", "f=1b8191.1a"});
}

TEST_CASE("old bytes may outlive a truncation in its last block") {
  const auto history = history_of_shell("put f o 9", "truncate -s 1 f; put f n 1 8192 dsync");
  CHECK(allowed(history) == Listings{"f=1o8191.1n", "f=9o8183.1n"});
}

TEST_CASE("a fallocate that does not grow a file does not keep its size") {
  const auto history = history_of([](const auto& top) { write_file(top / "f", ""); },
                                  [](const std::filesystem::path& top) {
                                    write_file(top / "f", "a");
                                    must(::fallocate(open_file(top / "f").get(), 0, 0, 1));
                                    std::filesystem::create_directory(top / "d");
                                    must(::fsync(open_file(top, O_RDONLY).get()));
                                  });
  CHECK(allowed(history, Filesystem::journal).contains("d/ f="));
}

TEST_CASE("holes, exchanges and files that had no name are recorded") {
  const auto history =
      history_of([](const auto& top) { write_file(top / "a", std::string(8192, 'a')); },
                 [](const std::filesystem::path& top) {
                   must(::fallocate(open_file(top / "a").get(),
                                    FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096));
                   const Fd nameless = open_file(top, O_TMPFILE | O_WRONLY);
                   put(nameless, 0, "n");
                   must(::fsync(nameless.get()));
                   must(::linkat(AT_FDCWD, path_of_descriptor(nameless.get()).c_str(), AT_FDCWD,
                                 (top / "b").c_str(), AT_SYMLINK_FOLLOW));
                   must(::renameat2(AT_FDCWD, (top / "a").c_str(), AT_FDCWD, (top / "b").c_str(),
                                    RENAME_EXCHANGE));
                 });
  CHECK(allowed(history, Filesystem::journal) ==
        Listings{"a=4096.4096a", "a=4096.4096a b=1n", "a=1n b=4096.4096a"});
}

TEST_CASE("a log that has lost its end is refused") {
  const TempDir scratch;
  std::filesystem::create_directory(scratch / "top");
  lab::crash::log_directory(scratch / "top", scratch / "log");
  CHECK_THROWS_WITH(lab::crash::load_history(scratch / "log", kPageSize),
                    Catch::Contains("has gaps"));
}

TEST_CASE("the search yields only allowed states, and each model allows what the kinder one does") {
  using namespace lab::crash;
  const std::uint64_t seed = GENERATE(range(1, 7));
  std::string calls;
  const History history =
      history_of(prepare_for_calls, [&](const auto& top) { calls = make_random_calls(top, seed); });
  CAPTURE(seed, calls);
  const std::array models{Model(history, Filesystem::journal),
                          Model(history, Filesystem::any_linux), Model(history, Filesystem::posix)};
  std::size_t states = 0;
  std::size_t forbidden = 0;
  for (std::size_t kindest = 0; kindest < models.size(); ++kindest) {
    const auto next = search(models[kindest]);
    for (; const std::optional<State> state = next(); ++states) {
      for (const Model& model : std::span(models).subspan(kindest)) {
        forbidden += model.losing(state->cut, state->lost).lost != state->lost ? 1 : 0;
      }
    }
  }
  CHECK(states > 20);
  CHECK(forbidden == 0);
}

}  // namespace
}  // namespace orderfs::test
