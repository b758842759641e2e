// `orderfs crash-test` as a user runs it.
#include <nlohmann/json.hpp>

#include "tests/fs/files.h"
#include "tests/support/postgres.h"

namespace orderfs::test {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

struct CrashTester {
  CrashTester() { std::filesystem::create_directory(scratch / "work"); }

  Finished attempt(const Words& words) const {
    Words all{"crash-test", "--json", "-o", scratch / "out", "--work-dir", scratch / "work"};
    all.insert(all.end(), words.begin(), words.end());
    Finished finished = run_orderfs(all, 200);
    CHECK(std::filesystem::is_empty(scratch / "work"));
    return finished;
  }

  nlohmann::json result(const Words& words) const {
    const Finished finished = attempt(words);
    INFO(finished.err);
    auto json = nlohmann::json::parse(finished.out);
    CHECK(finished.status == (json["findings"].empty() ? 0 : 3));
    return json;
  }

  // The three sentences of each finding, a finding to a line.
  std::string findings(const Words& words) const {
    const nlohmann::json all = result(words);
    std::string text;
    for (const auto& finding : all["findings"]) {
      for (const char* key : {"symptom", "cause", "cure"})
        text += finding[key].get<std::string>() + " ";
      text.back() = '\n';
    }
    return text;
  }

  std::string of_shell(const std::string& script, const std::string& check,
                       Words words = {}) const {
    words.insert(words.end(), {"--check", check, "--", "sh", "-ec", script});
    return findings(words);
  }

  // Of one of the programs beside this file.
  std::string of_program(const std::string& name, const std::string& setting,
                         Words words = {}) const {
    words.insert(words.end(),
                 {"--check", "'" + program(name) + "' check", "--", program(name), setting});
    return findings(words);
  }

  std::string prepared(const std::string& name) const {
    std::filesystem::create_directory(scratch / name);
    output_of(run({"env", "-C", scratch / name, program(name), "prepare"}));
    return scratch / name;
  }

  static std::string program(const std::string& name) {
    return source_dir() / "tests/lab/crash/programs" / name;
  }

  TempDir scratch;
};

constexpr const char* kOldOrNew =
    R"sh(if read -r _; then grep -q new f; else test ! -e f || grep -q new f; fi)sh";

TEST_CASE_METHOD(CrashTester,
                 "each missing fsync is one finding, however often the program repeats it") {
  const auto loop = [&](const std::string& body) {
    return of_shell("for i in 1 2 3 4; do " + body + "; echo ok; done",
                    R"sh(n=$(wc -l); test $n = 0 -a ! -e f || test "$(cat f)" -ge $n)sh");
  };
  const std::string bytes =
      "`f` is empty. The rename of `t` to `f` survived and its bytes did not. An fsync of `t` "
      "before the rename cures it.\n";
  CHECK(loop("echo $i >t; mv t f; sync .") == bytes);
  CHECK_THAT(loop("echo $i >t; sync t; mv t f"),
             Catch::EndsWith("The rename of `t` to `f` did not survive. An fsync of the directory "
                             "`.` before line 4 cures it.\n"));
  CHECK(loop("echo $i >t; sync t; mv t f; sync .").empty());
}

TEST_CASE_METHOD(CrashTester, "the guide's example prints what the guide shows") {
  const std::string page = read_file(source_dir() / "docs/guide/crash-test.md");
  std::size_t at = 0;
  const auto next_block = [&](const std::string& kind) {
    at = page.find("```" + kind + "\n", at) + kind.size() + 4;
    return page.substr(at, page.find("```", at) - at);
  };
  for (int example = 0; example < 2; ++example) {
    const std::string output = output_of(
        run({"env", "-C", scratch.path(), "PATH=" + build_dir().string() + ":/usr/bin:/bin", "sh",
             "-ec", next_block("sh")}));
    CHECK_THAT(output, Contains(next_block("text")) && !Contains("Finding 2"));
  }
}

TEST_CASE_METHOD(CrashTester, "a store through a mapping is not said to be beyond cure") {
  const char* store =
      "import mmap; f = open('m', 'w+b'); f.truncate(9); m = mmap.mmap(f.fileno(), 9);"
      "import os; os.fsync(f); m[:3] = b'new'; print('ok', flush=True); m.flush()";
  CHECK_THAT(
      findings({"--check", "! read -r _ || grep -q new m", "--", "/usr/bin/python3", "-c", store}),
      Contains("the mapping of `m` show only later, so an msync may cure it"));
}

TEST_CASE_METHOD(CrashTester, "a name and its bytes are one finding if one fsync cures both") {
  const auto found = result({"--check", "! read -r _ || grep -q new f", "--", "sh", "-c",
                             "echo new >f; echo ok"})["findings"];
  REQUIRE(found.size() == 1);
  CHECK_THAT(found[0]["cure"], Contains("of `f` before line 1 cures it"));
}

TEST_CASE_METHOD(CrashTester, "no sync is offered for a fault that none cures") {
  CHECK_THAT(of_shell("echo new >f; sync f; echo ok", kOldOrNew),
             Contains("`f` is empty. Nothing is lost") && Contains("No sync cures it") &&
                 !Contains("An fsync"));
  const char* torn =
      "head -c 8192 /dev/zero >f; sync f; echo ok; yes | dd of=f bs=8192 count=1 iflag=fullblock "
      "conv=notrunc,fsync";
  CHECK_THAT(of_shell(torn, "! read -r _ || cmp -n 4096 -i 0:4096 f f"),
             Contains("Part of the write to `f` at 0 did not survive. No sync cures it"));
}

TEST_CASE_METHOD(CrashTester,
                 "a finding names the kindest model that shows it, and can be checked again") {
  const Words words{"--check", "test ! -L b || test -e \"$(readlink b)\"",
                    "--",      "sh",
                    "-c",      "touch a; ln -s \"$PWD/a\" b"};
  const auto finding = result(words)["findings"].at(0);
  CHECK(finding["filesystem"] == "linux");
  CHECK(std::filesystem::read_symlink(scratch / "out/finding-1/state/b") == "a");
  CHECK(run({"sh", "-c", finding["command"]}).status == 1);
  write_file(scratch / "out/finding-1/state/a", "");
  CHECK(run({"sh", "-c", finding["command"]}).status == 0);

  Words kinder{"--filesystem", "journal"};
  kinder.insert(kinder.end(), words.begin(), words.end());
  CHECK(findings(kinder).empty());
  CHECK_FALSE(std::filesystem::exists(scratch / "out/finding-1"));
}

TEST_CASE_METHOD(CrashTester, "the same states are tried whatever the number of jobs") {
  const auto states_with = [&](const std::string& jobs) {
    const std::string log = scratch / jobs;
    result({"--jobs", jobs, "--check", "{ cat; grep -ra '' . | sort; } | cksum >>" + log, "--",
            "sh", "-c", "echo 1 >a; echo one; echo 2 >b; sync a; echo two"});
    return output_of(run({"sort", log}));
  };
  const std::string alone = states_with("1");
  CHECK(std::ranges::count(alone, '\n') > 10);
  CHECK(states_with("3") == alone);
}

TEST_CASE_METHOD(CrashTester, "a test that would mean nothing is refused") {
  const auto refusal = [&](const Words& words) {
    const Finished finished = attempt(words);
    CHECK((finished.status == 1 || finished.status == 2));
    return finished.err;
  };
  CHECK_THAT(refusal({"--check", "test ! -e f", "--", "touch", "f"}), Contains("complete state"));
  CHECK_THAT(refusal({"--check", "test -e f", "--", "touch", "f"}), Contains("first state"));
  CHECK_THAT(refusal({"--check", "true", "--", "true"}), Contains("changed nothing"));
  CHECK_THAT(refusal({"--check", "true", "--", "cat", "absent"}), Contains("cat failed"));
  CHECK_THAT(refusal({"--check", "true", "--", "sh", "-c", "echo 1 >f; echo 2 >>../data/f"}),
             Contains("has gaps"));
  CHECK_THAT(refusal({"--check", "true", "--max-size", "1MB", "--", "sh", "-c", "yes >f"}),
             Contains("larger than 1MB"));
  CHECK_THAT(refusal({"--check", "true", "--from", scratch.path(), "--", "true"}),
             Contains("inside --from"));
  CHECK_THAT(refusal({"--", "true"}), Contains("--check"));
}

TEST_CASE_METHOD(CrashTester, "a checker that hangs has failed, and its children are ended") {
  const std::string pids = scratch / "pids";
  const std::string hangs = "test ! -e f -o -s f || { sleep 1000 & echo $! >" + pids + "; wait; }";
  const auto found =
      result({"--check-time", "400ms", "--check", hangs, "--", "sh", "-c", "echo >f"});
  CHECK(found["findings"].at(0)["checker"] == "the checker did not finish in 400 ms");
  CHECK_FALSE(std::filesystem::exists("/proc/" + std::to_string(std::stoi(read_file(pids)))));
}

TEST_CASE_METHOD(CrashTester, "a failure that does not repeat is no finding") {
  const std::string once = "test ! -e f -o -s f || ! mkdir " + (scratch / "once").string();
  const auto found = result({"--check", once, "--", "sh", "-c", "echo new >f"});
  CHECK(found["findings"].empty());
  CHECK_THAT(found["warnings"].dump(), Contains("failed and then passed"));
}

TEST_CASE_METHOD(CrashTester,
                 "neither program nor checker can change --from, by its name or through a link") {
  const std::filesystem::path from = scratch / "from";
  std::filesystem::create_directory(from);
  write_file(from / "f", "old\n");
  write_file(scratch / "outside", "old\n");
  std::filesystem::create_symlink(from / "f", from / "in");
  std::filesystem::create_symlink("../outside", from / "out");
  const std::string writes =
      fmt::format("echo new >>in; ! echo new >>out && ! echo new >>{}/f", from.string());
  CHECK(of_shell(writes, "grep -q old f && grep -q old out && {" + (" " + writes) + "; }",
                 {"--from", from})
            .empty());
  CHECK(read_file(from / "f") + read_file(scratch / "outside") == "old\nold\n");
}

TEST_CASE_METHOD(CrashTester, "SQLite loses a commit with synchronous FULL, and none with EXTRA") {
  CHECK_THAT(of_program("sqlite", "FULL", {"--states", "30"}),
             Contains("`shop.db-journal` is back") &&
                 Contains("An fsync of the directory `.` before line"));
  CHECK(of_program("sqlite", "EXTRA", {"--states", "80"}).empty());
}

TEST_CASE_METHOD(CrashTester, "gzip loses a file unless it is synchronous") {
  CHECK_THAT(of_program("gzip", "-6"),
             Contains("An fsync of `numbers.gz` before the removal of `numbers` cures it"));
  CHECK(of_program("gzip", "--synchronous").empty());
}

TEST_CASE_METHOD(CrashTester, "git leaves empty files unless core.fsync covers them") {
  const Words options{"--from", prepared("git"), "--filesystem", "journal", "--states", "30"};
  CHECK_THAT(of_program("git", "none", options),
             Contains("survived and its bytes did not. An fsync of `.git/"));
  CHECK(of_program("git", "all", options).empty());
}

TEST_CASE_METHOD(CrashTester, "dpkg empties a file only with unsafe I/O") {
  const Words options{"--from", prepared("dpkg"), "--states", "80"};
  CHECK_THAT(of_program("dpkg", "--force-unsafe-io", options),
             Contains("An fsync of `root/tool.dpkg-new` before the rename cures it"));
  CHECK(of_program("dpkg", "--refuse-unsafe-io", options).empty());
}

TEST_CASE_METHOD(CrashTester, "PostgreSQL is corrupt without fsync or full page writes", "[root]") {
  const auto with = [&](const std::string& setting, const std::string& states) {
    return findings({"--sql", program("updates.sql"), "--pg-bin", stock_postgres_bin(), "--set",
                     setting, "--states", states});
  };
  CHECK_THAT(with("fsync=off", "3"), Contains("An fsync of"));
  CHECK_THAT(with("full_page_writes=off", "60"), Contains("Part of the write to `base/5/"));
}

TEST_CASE_METHOD(CrashTester, "a cluster is lost after initdb only with --no-sync", "[root]") {
  const auto with = [&](const std::string& option) {
    return findings({"--check", "postgres", "--pg-bin", stock_postgres_bin(), "--states", "3", "--",
                     "sh", "-c", "\"$0\" --wal-segsize=1 $1 . >&2 && echo done",
                     stock_postgres_bin() / "initdb", option});
  };
  CHECK_THAT(with("--no-sync"), Contains("although line 1 (\"done\") was acknowledged"));
  CHECK(with("").empty());
}

}  // namespace
}  // namespace orderfs::test
