// Runs the built command through a shell, as its users do.
#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "../support/fixtures.hpp"
#include "../support/scratch.hpp"

namespace {

using support::has;

class Command : public testing::Test {
 protected:
  struct finished {
    int status;
    std::string out;
    std::string err;
  };

  // In `words`, $DATA is the fixtures' folder, and the current one is the test's own.
  finished run(const std::string& words, const std::string& before = "") const {
    const std::string line = "cd '" + folder.path() + "' && DATA='" + support::data_path("") + "' && " + before +
                             " '" HIGHWATER_COMMAND "' " + words;
    const int status = std::system(
        ("(" + line + ") >'" + logs.path("out") + "' 2>'" + logs.path("err") + "'").c_str());  // NOLINT(cert-env33-c)
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, support::contents_of(logs.path("out")),
            support::contents_of(logs.path("err"))};
  }

  void add_module(const std::string& where, int number, const std::string& name, const std::string& text) const {
    folder.write(where + "/module_" + std::to_string(1000 + number) + "." + name +
                     ".cpu_after_optimizations-buffer-assignment.txt",
                 text);
  }

  support::scratch folder;
  support::scratch logs;
};

TEST_F(Command, ASoundFileExitsWithZeroAndPrintsNothingOnStandardError) {
  for (const char* words : {"", "summary", "summary --json", "records", "peak --by=kind,source", "advise", "check",
                            "report -o -", "export --to csv -o -"}) {
    const finished done = run(words + std::string(" \"$DATA/scan_mlp\""));
    EXPECT_EQ(done.status, 0) << words << done.err;
    EXPECT_TRUE(done.err.empty()) << words << done.err;
    EXPECT_FALSE(done.out.empty()) << words << done.err;
    EXPECT_FALSE(has(done.out, "\033")) << words << done.err;
  }
  EXPECT_TRUE(has(run("summary - <\"$DATA/xla/2026.txt\"").out, "needs 12.3KiB"));
  EXPECT_TRUE(has(run("value \"$DATA/scan_mlp\" copy.15").out, "inferred from"));
  EXPECT_TRUE(has(run("--version").out, "highwater 0."));
  EXPECT_TRUE(has(run("peak --help").out, "--by"));
}

TEST_F(Command, WrongUsageExitsWithTwoAndSaysWhy) {
  const std::pair<const char*, const char*> cases[] = {{"", "highwater PATH"},
                                                       {"sumary x", "no command"},
                                                       {"peak x --by color", "--by takes"},
                                                       {"summary x --at 3", "does not take --at"},
                                                       {"check x --budget 16", "with its unit"},
                                                       {"check x --max-growth 5%", "needs --against"},
                                                       {"report x", "needs -o"},
                                                       {"peak x --top", "needs a value"},
                                                       {"x --frobnicate", "no option"},
                                                       {"missing.txt", "missing.txt: cannot open"},
                                                       {".", "found no"},
                                                       {"check \"$DATA/scan_mlp\" --space 7 --budget 1B", "no space 7"},
                                                       {"diff \"$DATA/scan_mlp\" \"$DATA/poplar/2017.txt\"", "format"}};
  for (const auto& [words, why] : cases) {
    const finished done = run(words);
    EXPECT_EQ(done.status, 2) << words << ": " << done.err;
    EXPECT_TRUE(done.out.empty()) << words << ": " << done.err;
    EXPECT_TRUE(has(done.err, why)) << words << ": " << done.err;
  }
}

TEST_F(Command, DamageExitsWithOneAndStillShowsWhatWasRead) {
  folder.write("cut.txt", support::cut_before(support::fixture("xla/2026.txt"), "    update{}"));
  const finished done = run("summary cut.txt");
  EXPECT_EQ(done.status, 1);
  EXPECT_TRUE(has(done.err, "cut.txt:101:1: the text breaks off")) << done.err;
  EXPECT_TRUE(has(done.out, "12.3KiB")) << done.err;
  EXPECT_TRUE(has(done.out, "unknown")) << done.err;
}

TEST_F(Command, AFolderIsRankedAndADamagedFileDoesNotStopIt) {
  for (int i = 0; i < 20; ++i) add_module("dump", i, "jit_small", support::fixture("xla/2021.txt"));
  add_module("dump", 20, "jit_big", support::fixture("xla/2026.txt"));
  EXPECT_TRUE(has(run("peak dump").out, "jit_big, the largest of 21"));
  EXPECT_TRUE(has(run("peak dump --module 'jit_small#2' --json").out, "\"total_bytes\": 1088"));
  EXPECT_EQ(run("summary dump --module module_1003").status, 0);
  EXPECT_TRUE(has(run("peak dump --module nope").err, "the largest are jit_big"));
  add_module("dump", 21, "jit_empty", "");
  const finished done = run("summary dump");
  EXPECT_EQ(done.status, 1);
  EXPECT_TRUE(has(done.err, "jit_empty"));
  EXPECT_TRUE(has(done.out, "21 modules"));
  EXPECT_LT(done.out.find("jit_big"), done.out.find("jit_small"));
}

TEST_F(Command, FoldersAreComparedAndGatedByModuleName) {
  add_module("old", 1, "jit_a", support::fixture("xla/2021.txt"));
  add_module("old", 2, "jit_b", support::fixture("xla/2024-glued.txt"));
  add_module("new", 7, "jit_b", support::fixture("xla/2026.txt"));
  add_module("new", 8, "jit_a", support::fixture("xla/2021.txt"));
  EXPECT_TRUE(has(run("diff old new --json").out,
                  "{\"label\":\"jit_b\",\"old_bytes\":136,\"new_bytes\":12564,\"delta_bytes\":12428,"));
  EXPECT_TRUE(has(run("diff old new --markdown").out, "| +12.1KiB |"));
  ASSERT_EQ(run("summary old --json >baseline.json").status, 0);
  EXPECT_EQ(run("check old --against baseline.json").status, 0);
  const finished saved = run("check new --against baseline.json --max-growth 5%");
  EXPECT_EQ(saved.status, 1) << saved.out;
  EXPECT_TRUE(has(saved.out, "FAIL  jit_b")) << saved.out;
  EXPECT_TRUE(has(saved.out, "model.py:11")) << saved.out;
  EXPECT_TRUE(saved.err.empty()) << saved.out;
  EXPECT_TRUE(has(run("check new --against old").out, "What changed"));
  EXPECT_EQ(run("check new --against old --max-growth 13KiB --budget 12564B").status, 0);
}

TEST_F(Command, NeverOverwritesItsInput) {
  const std::string path = folder.write("dump.txt", support::fixture("xla/2021.txt"));
  EXPECT_EQ(run("export dump.txt --to csv -o ./dump.txt").status, 2);
  EXPECT_EQ(support::contents_of(path), support::fixture("xla/2021.txt"));
}

TEST_F(Command, AnUnverifiedFigureIsCalledALowerBound) {
  folder.write("half.txt", support::cut_before(support::fixture("xla/2021.txt"), "allocation 2"));
  EXPECT_TRUE(has(run("check half.txt --budget 1KiB").out, "needs at least 512B"));
}

TEST_F(Command, AFailedWriteIsAnErrorAndKeepsTheOldFile) {
  const std::string path = folder.write("page.html", "old");
  const finished done = run("report \"$DATA/scan_mlp\" -o page.html", "ulimit -f 4 &&");
  EXPECT_EQ(done.status, 2) << done.err;
  EXPECT_TRUE(has(done.err, "page.html: cannot write it")) << done.err;
  EXPECT_EQ(support::contents_of(path), "old");
}

}  // namespace
