// `orderfs server`, on a source tree of a few lines that builds at once.
#include <catch2/catch.hpp>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "tests/support/programs.h"
#include "tests/support/temp_dir.h"

namespace orderfs {
namespace {

using Catch::Contains;

// Its "server" is the file `code`, with a last line that says how it was configured.
constexpr const char* kTinyConfigure = R"sh(
for word; do case $word in --prefix=*) echo "prefix = ${word#*=}" >config.status ;; esac; done
echo "$*" >>code
)sh";
constexpr const char* kTinyMakefile = R"make(
include config.status
all world-bin:
	! grep broken code
install-world-bin:
	install -D code $(DESTDIR)$(prefix)/bin/postgres
check:
	! grep -f fails-with $(TEMP_CONFIG)
	mkdir -p src/test/regress/log
	echo checkpoint complete >src/test/regress/log/postmaster.log
	echo "# All 3 tests passed."
distclean:
	rm config.status
	sed -i --follow-symlinks /stale/d code
)make";

// An installation with a tiny patch, a cache and the tree "master", all of their own.
class Workshop {
 public:
  explicit Workshop(const std::string& version) {
    for (const char* folder : {"bin", "share/orderfs", "master"}) {
      std::filesystem::create_directories(dir_ / folder);
    }
    std::filesystem::copy(test::orderfs_path(), dir_ / "bin");
    for (const char* files : {"scripts/installed", "control/protocol.h"}) {
      std::filesystem::copy(test::source_dir() / files, dir_ / "share/orderfs");
    }
    write_own_patch("patched");
    write_file(dir_ / "master/configure",
               "#!/bin/sh\nPACKAGE_VERSION='" + version + "'" + kTinyConfigure);
    std::filesystem::permissions(dir_ / "master/configure", std::filesystem::perms(0755));
    write_file(dir_ / "master/Makefile", kTinyMakefile);
    write_file(dir_ / "master/code", "stock\nslow\n");
    write_file(dir_ / "master/fails-with", "nothing\n");
  }

  std::filesystem::path operator/(const std::string& name) const { return dir_ / name; }

  void write_patch(const std::string& name, int line, const char* from, const char* to) const {
    write_file(dir_ / name, fmt::format("--- a/code\n+++ b/code\n@@ -{0} +{0} @@\n-{1}\n+{2}\n",
                                        line, from, to));
  }

  void write_own_patch(const std::string& word) const {
    write_file(dir_ / "share/orderfs/checkpoints.patch.in",
               "--- a/code\n+++ b/code\n@@ -1 +1 @@\n-stock\n15:+fifteen\n18:+" + word + "\n");
  }

  test::Finished run(std::vector<std::string> words) const {
    words.insert(words.begin(), {"env", "-C", dir_.path(), "-u", "CFLAGS", "ORDERFS_CACHE=cache",
                                 "ORDERFS_POSTGRES_MIRROR=file://" + (dir_ / "mirror").string()});
    return test::run(words);
  }
  test::Finished build(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"bin/orderfs", "server", "build"});
    return run(arguments);
  }
  std::string list() const { return test::output_of(run({"bin/orderfs", "server", "list"})); }

  // Names, contents and times.
  std::string state_of(const std::string& tree) const {
    return test::output_of(
        run({"find", tree, "-printf", "%p %T@ %C@\n", "-type", "f", "-exec", "cat", "{}", ";"}));
  }

 private:
  test::TempDir dir_;
};

std::string bin_of(const test::Finished& build) {
  return std::string(trim(test::output_of(build)));
}
std::string code_of(const test::Finished& build) { return read_file(bin_of(build) + "/postgres"); }

}  // namespace

TEST_CASE("server build makes an optimised server of a tree and its patches, and leaves the tree") {
  const Workshop shop("19devel");
  shop.write_patch("my fix.patch", 2, "slow", "fast");
  shop.write_patch("v2.diff", 2, "fast", "faster");
  // It has been built in, and a file that the build writes is a link.
  write_file(shop / "master/config.status", "");
  std::filesystem::remove(shop / "master/code");
  write_file(shop / "master/real", "stock\nslow\nstale\n");
  std::filesystem::create_symlink(shop / "master/real", shop / "master/code");
  const std::string before = shop.state_of("master");

  const test::Finished plain = shop.build({"--source", "master/"});
  const test::Finished mine = shop.build({"--source", "master", "--patch", "my fix.patch",
                                          "--patch", "v2.diff", "--configure=--with-icu"});
  CHECK_THAT(plain.err, Contains("no orderfs patch for PostgreSQL 19"));
  CHECK_THAT(code_of(plain), Catch::StartsWith("stock\nslow\n--") && Contains("CFLAGS=-O2"));
  CHECK_THAT(code_of(mine), Catch::StartsWith("stock\nfaster\n--") && Contains("--with-icu"));
  CHECK(shop.state_of("master") == before);
  CHECK(shop.list() ==
        fmt::format("master            {}\nmaster+my-fix+v2  {}\n", bin_of(plain), bin_of(mine)));
}

TEST_CASE("server build caches by content, whatever the names and times are") {
  const Workshop shop("18.1");
  shop.write_patch("a.patch", 2, "slow", "fast");
  const std::vector<std::string> words{"--source", "master", "--patch",
                                       "a.patch",  "--name", "mine"};
  const std::string first = bin_of(shop.build(words));

  test::output_of(shop.run({"cp", "-r", "master", "twin"}));
  std::filesystem::copy(shop / "a.patch", shop / "b.patch");
  const test::Finished twin = shop.build({"--source", "twin", "--patch", "b.patch"});
  CHECK(bin_of(twin) == first);
  CHECK_THAT(twin.err, !Contains("building"));

  const std::string change = GENERATE("patch", "tree", "own patch", "flags");
  CAPTURE(change);
  std::vector<std::string> again{"bin/orderfs", "server", "build"};
  again.insert(again.end(), words.begin(), words.end());
  if (change == "patch") shop.write_patch("a.patch", 2, "slow", "quick");
  if (change == "tree") write_file(shop / "master/new.c", "");
  if (change == "own patch") shop.write_own_patch("x");
  if (change == "flags") again.insert(again.begin(), "CFLAGS=-O3");
  const test::Finished second = shop.run(again);
  CHECK(bin_of(second) != first);
  CHECK_THAT(second.err, Contains("mine meant"));
  CHECK(shop.list() == fmt::format("mine    {}\ntwin+b  {}\n", bin_of(second), first));
}

TEST_CASE("server build adds the orderfs patch where it fits, and never drops it in silence") {
  const Workshop shop("18.1");
  CHECK_THAT(code_of(shop.build({"--source", "master"})), Catch::StartsWith("patched\n"));
  CHECK_THAT(code_of(shop.build({"--source", "master", "--stock"})), Catch::StartsWith("stock\n"));

  shop.write_patch("rival.patch", 1, "stock", "rival");
  const test::Finished clash = shop.build({"--source", "master", "--patch", "rival.patch"});
  CHECK(clash.status == 1);
  CHECK_THAT(clash.err, Contains("the orderfs patch does not apply") && Contains("--stock"));

  write_file(shop / "master/code", "rewritten\n");
  const test::Finished without = shop.build({"--source", "master"});
  CHECK_THAT(without.err, Contains("the orderfs patch does not apply"));
  CHECK_THAT(code_of(without), Catch::StartsWith("rewritten\n"));
}

TEST_CASE("server build names a patch that does not apply, and lists no build that failed") {
  const Workshop shop("19devel");
  shop.write_patch("good.patch", 2, "slow", "broken");
  shop.write_patch("bad.patch", 1, "absent", "present");
  const test::Finished refused =
      shop.build({"--source", "master", "--patch", "good.patch", "--patch", "bad.patch"});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err,
             Contains("the patch bad.patch does not apply") && !Contains("good.patch"));

  const test::Finished broken = shop.build({"--source", "master", "--patch", "good.patch"});
  CHECK(broken.status == 1);
  const std::string log(trim(broken.err.substr(broken.err.rfind(' '))));
  CHECK_THAT(read_file(log), Contains("grep broken code"));
  CHECK(shop.list().empty());
}

TEST_CASE("server build --check runs make check with sorting on and off, and fails with it") {
  const Workshop shop("18.1");
  const test::Finished passed = shop.build({"--source", "master", "--check"});
  CHECK(passed.status == 0);
  CHECK_THAT(passed.err, Contains("sort = on: All 3 tests passed") &&
                             Contains("sort = off: All 3 tests passed"));
  write_file(shop / "master/fails-with", "checkpoint_sort = off\n");
  const test::Finished failed = shop.build({"--source", "master", "--check"});
  CHECK(failed.status == 1);
  CHECK_THAT(failed.err, Contains("sort = on: All 3") && !Contains("sort = off: All 3"));
}

TEST_CASE("server build 18 makes patched-18 of the kept tarball, and trusts no unsigned archive") {
  const Workshop shop("18.1");
  const std::string suite = GENERATE("testing", "oldstable", "oldoldstable");
  test::output_of(shop.run({"suite=" + suite, "sh", "-c", R"sh(
      set -e
      mkdir -p archive/dists/$suite/main/source apt
      tar -czf archive/postgresql-18_18.1.orig.tar.gz master
      cd archive
      sums() { echo " $(sha256sum <$1 | cut -c 1-64) $(wc -c <$1) $1"; }
      printf '%s\n' 'Package: postgresql-18' 'Binary: postgresql-18' 'Version: 18.1-1' 'Directory: .' \
        Checksums-Sha256: "$(sums *.gz)" >dists/$suite/main/source/Sources
      cd dists/$suite
      printf '%s\n' "Suite: $suite" "Date: $(date -Ru)" SHA256: "$(sums main/source/Sources)" >Release
      cd ../../..
      echo "deb [trusted=yes] copy:$PWD/archive stable main" >apt/mirror.list
      echo "Dir::Etc { SourceList /dev/null; SourceParts $PWD/apt; };" >apt.conf)sh"}));
  const std::vector<std::string> offline{"APT_CONFIG=" + (shop / "apt.conf").string(),
                                         "LC_ALL=C",
                                         "bin/orderfs",
                                         "server",
                                         "build",
                                         "18"};
  const test::Finished refused = shop.run(offline);
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err,
             Contains(" " + suite + " Release' is not signed") && Contains("--source"));

  std::filesystem::copy(shop / "archive/postgresql-18_18.1.orig.tar.gz",
                        shop / "cache/sources/postgresql-18.tarball");
  const test::Finished built = shop.run(offline);
  CHECK_THAT(code_of(built), Catch::StartsWith("patched\n"));
  CHECK(shop.list() == "patched-18  " + built.out);
}

TEST_CASE(
    "server build takes a version that Debian lacks from upstream, if its checksum is right") {
  const Workshop shop("16.14");
  test::output_of(shop.run({"sh", "-ec", R"sh(
      mkdir -p mirror/v16.14 apt
      tar -cf mirror/v16.14/postgresql-16.14.tar.bz2 master
      echo "Dir::Etc { SourceList /dev/null; SourceParts $PWD/apt; };" >apt.conf)sh"}));
  const auto build = [&](const char* version) {
    return shop.run({"APT_CONFIG=" + (shop / "apt.conf").string(), "bin/orderfs", "server", "build",
                     version, "--stock"});
  };
  CHECK_THAT(build("99").err, Contains("no checksum is pinned") && Contains("--source"));
  CHECK_THAT(build("14").err, Contains("cannot download"));
  const test::Finished forged = build("16");
  CHECK(forged.status == 1);
  CHECK_THAT(forged.err, Contains("its SHA-256 is not"));
  CHECK_FALSE(std::filesystem::exists(shop / "cache/sources/postgresql-16.tarball"));

  test::output_of(shop.run({"sh", "-ec", R"sh(
      sum=$(sha256sum <mirror/v16.14/postgresql-16.14.tar.bz2 | cut -c 1-64)
      sed -i -E "s/16[.]14 [0-9a-f]{64}/16.14 $sum/" share/orderfs/fetch-postgres)sh"}));
  const test::Finished built = build("16");
  CHECK_THAT(code_of(built), Catch::StartsWith("stock\n"));
  CHECK(shop.list() == "stock-16  " + built.out);
}

TEST_CASE("server build refuses bad arguments before it builds anything") {
  const Workshop shop("18.1");
  write_file(shop / "empty.patch", "");
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{}, "either a VERSION"},
      {{"18", "--source", "master"}, "either a VERSION"},
      {{"18.1"}, "not a major version"},
      {{"17"}, "no orderfs patch for 17"},
      {{"--source", "bin"}, "bin is not a PostgreSQL source tree"},
      {{"--source", "master", "--patch", "missing.patch"}, "missing.patch"},
      {{"--source", "master", "--patch", "empty.patch"}, "empty.patch"},
      {{"--source", "master", "--name", "../up"}, "cannot be called '../up'"},
      {{"--source", "master", "--name", "Stock"}, "already has a meaning"}};
  for (const auto& [arguments, complaint] : cases) {
    const test::Finished finished = shop.build(arguments);
    CHECK(finished.status == 2);
    CHECK_THAT(finished.err, Contains(complaint));
  }
  CHECK_FALSE(std::filesystem::exists(shop / "cache"));
  CHECK_THAT(
      shop.run({"ORDERFS_CACHE=master/in", "bin/orderfs", "server", "build", "--source", "master"})
          .err,
      Contains("is inside"));
}

TEST_CASE("the small build is called patched-15, unless a full build has that name") {
  const Workshop shop("15.0");
  // It is installed part by part, and here every part is the whole server.
  std::filesystem::create_directory(shop / "tools");
  write_file(
      shop / "tools/make",
      "#!/bin/sh\nfor last; do :; done\ncase $last in DESTDIR=*)\n"
      "  exec /usr/bin/make -C \"${2%%/source*}/source\" install-world-bin \"$last\"\nesac\n");
  std::filesystem::permissions(shop / "tools/make", std::filesystem::perms(0755));
  const auto build_small = [&] {
    return shop.run({"PATH=" + (shop / "tools:/usr/bin:/bin").string(),
                     "share/orderfs/build-postgres", "--source", "master"});
  };
  const test::Finished first = build_small();
  CHECK_THAT(code_of(first), Catch::StartsWith("fifteen\n") && Contains("CFLAGS=-O1"));
  CHECK(shop.list() == "patched-15  " + first.out);

  write_file(shop / "master/new.c", "");
  const test::Finished second = build_small();
  CHECK(second.out != first.out);
  CHECK(shop.list() == "patched-15  " + second.out);

  const test::Finished full = shop.build({"--source", "master", "--name", "patched-15"});
  CHECK(build_small().out == second.out);
  CHECK(shop.list() == "patched-15  " + full.out);
}

TEST_CASE("server patch prints a whole patch, whose every hunk is as long as its header says") {
  const test::TempDir dir;
  const std::string version = GENERATE("15", "18");
  write_file(dir / "patch", test::output_of(test::run_orderfs({"server", "patch", version})));
  CHECK_THAT(test::output_of(test::run({"git", "-C", dir.path(), "apply", "--numstat", "patch"})),
             Contains("postmaster/orderfs_protocol.h\n") &&
                 Contains(version == "15" ? "misc/guc.c\n" : "misc/guc_tables.c\n"));
  CHECK_THAT(test::run_orderfs({"server", "patch", "17"}).err, Contains("no orderfs patch for 17"));
  CHECK(test::run_orderfs({"server", "patch", "18", "--stock"}).status == 2);
}

}  // namespace orderfs
