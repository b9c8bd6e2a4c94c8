#include <chrono>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include "../support/plans.hpp"
#include "../support/protos.hpp"
#include "../support/scratch.hpp"
#include "../support/unprivileged.hpp"

namespace {

namespace fs = std::filesystem;
using support::has;

// A folder that starts with one small, sound module.
class Folder : public testing::Test {
 protected:
  Folder() { folder.write(file("dump/module_0001.jit_init"), small); }

  static std::string file(const std::string& start, const std::string& end = "-buffer-assignment.txt") {
    return start + ".cpu_after_optimizations" + end;
  }

  static std::string framed(const std::string& name, const std::string& text) {
    return "*** Begin " + name + " ***\n" + text + "\n*** End " + name + " ***\n";
  }

  // The labels, then what could not be read.
  std::string listed(const std::string& name = "dump") const {
    const auto run = hw::read_catalog(folder.path(name));
    if (!run) return run.error().message;
    std::string text;
    for (const hw::catalog_entry& entry : run->modules) text += entry.label + (entry.problems.empty() ? " " : "! ");
    for (const hw::problem& item : run->unreadable) text += "[" + fs::path(item.file).filename().string() + "] ";
    return text;
  }

  support::scratch folder;
  const std::string small = support::fixture("xla/2021.txt");
  const std::string large = support::fixture("xla/2026.txt");
};

TEST_F(Folder, LinksToFoldersAreFollowedOnceEach) {
  folder.write(file("elsewhere/module_0002.jit_step"), large);
  fs::create_symlink(folder.path("elsewhere"), folder.path("dump/one"));
  fs::create_symlink(folder.path("elsewhere"), folder.path("dump/two"));
  fs::create_symlink(folder.path("dump"), folder.path("dump/loop"));
  EXPECT_EQ(listed(), "jit_step jit_init ");
}

TEST_F(Folder, ADanglingLinkIsAProblem) {
  fs::create_symlink(folder.path("gone"), folder.path("dump/host1"));
  fs::create_symlink("user@host.123", folder.path("dump/.#notes.txt"));
  EXPECT_EQ(listed(), "jit_init [host1] ");
}

TEST_F(Folder, WhatIsLockedIsAProblem) {
  folder.write(file("dump/locked/module_0002.jit_step"), large);
  fs::permissions(folder.write("dump/train.log", large), fs::perms::none);
  fs::permissions(folder.path("dump/locked"), fs::perms::none);
  {
    const support::unprivileged user;
    EXPECT_EQ(listed(), "jit_init [train.log] [locked] ");
  }
  fs::permissions(folder.path("dump/locked"), fs::perms::owner_all);
}

TEST_F(Folder, APackedFileIsAProblemUnlessItCannotHoldAModule) {
  const std::string gzip("\x1F\x8B\x08\0\0\0\0\0", 8);
  folder.write(file("dump/module_0001.jit_init", "-buffer-assignment.txt.gz"), gzip);
  folder.write(file("dump/module_0001.jit_init", ".hlo.pb.gz"), gzip);
  folder.write("dump/trace.json.gz", gzip);
  folder.write("dump/weights.npz", std::string("PK\x03\x04\0\0\0\0", 8));
  EXPECT_EQ(listed(), "jit_init ");
  folder.write("dump/train.log.gz", gzip);
  folder.write("dump/renamed.log", gzip);
  EXPECT_EQ(listed(), "jit_init [renamed.log] [train.log.gz] ");
}

TEST_F(Folder, CopiesAndRenamedDumpsAreRead) {
  for (const char* part : {"-buffer-assignment", "-buffer-assignment-values", "-live-range", ""}) {
    folder.write(file("dump/module_0002.jit_step", part + std::string(" (1).txt")),
                 support::fixture(support::scan_mlp_stem + part + ".txt"));
  }
  folder.write("dump/module_0003.jit_eval.mine.txt", large);
  EXPECT_EQ(listed(), "jit_step jit_eval jit_init ");
  const hw::summary copy = (*hw::read_catalog(folder.path("dump"))).modules.at(0).summary;
  EXPECT_EQ(copy.spaces.at(0).peak_time, 51U);
  EXPECT_EQ(copy.devices, 1U);
}

TEST_F(Folder, AnOptimizedModuleWithoutItsAssignmentIsAProblem) {
  folder.write("dump/module_0001.jit_init.after_optimizations.txt", "HloModule jit_init\n");
  folder.write("dump/module_0002.jit_step.before_optimizations.txt", "HloModule jit_step\n");
  EXPECT_EQ(listed(), "jit_init ");
  folder.write(file("dump/module_0002.jit_step", ".txt"), "HloModule jit_step\n");
  EXPECT_EQ(listed(), "jit_init [module_0002.jit_step.cpu_after_optimizations.txt] ");
}

TEST_F(Folder, AFileThatIsCutOffInALogIsAProblem) {
  const std::string first = framed(file("module_0001.jit_init"), small);
  const std::string step = framed(file("module_0002.jit_step"), large);
  const std::string text = framed(file("module_0002.jit_step", ".txt"), "HloModule jit_step");
  folder.write("whole.log", "*** Begin stack trace ***\n" + first + step);
  folder.write("cut_dump.log", first + support::cut_before(step, "\nTotal bytes"));
  folder.write("cut_text.log", first + support::cut_before(text, "*** End"));
  folder.write("only_text.log", first + text);
  EXPECT_EQ(listed("whole.log"), "jit_step jit_init ");
  EXPECT_EQ(listed("cut_dump.log"), "jit_step! jit_init ");
  EXPECT_EQ(listed("cut_text.log"), "jit_init [cut_text.log] ");
  EXPECT_EQ(listed("only_text.log"), "jit_init [only_text.log] ");
}

TEST_F(Folder, OurOwnOutputAndStrayLinesRaiseNoAlarm) {
  for (const char* name : {"xla/2026.txt", "oom/gpu.log"}) {
    const auto modules = hw::read_modules(support::data_path(name));
    folder.write(support::join("dump/", name, ".jsonl"),
                 support::written([&](const hw::sink& out) { return write_records(out, modules->front()); }));
  }
  folder.write("dump/a.log", "Total bytes used: 123\nstep 1\n");
  folder.write("dump/b.log",
               "I0102 cache.cc:1] Total bytes used: 123 of 456\nI0102 cache.cc:2] HloLiveRange (max 4) is built\n");
  EXPECT_EQ(listed(), "jit_init ");
}

// As `cp dump.txt "$NAME-buffer-assignment.txt"` leaves, with NAME unset.
TEST_F(Folder, ADumpWithNothingBeforeTheDashIsAnOrdinaryFile) {
  folder.write("dump/-buffer-assignment.txt", large);
  EXPECT_EQ(listed(), "-buffer-assignment.txt jit_init ");
  EXPECT_EQ(listed("dump/-buffer-assignment.txt"), "-buffer-assignment.txt ");
}

TEST_F(Folder, OfManyDumpsTheLongestIsReadOnlyOnce) {
  for (int i = 2; i < 12; ++i) folder.write(file(support::join("dump/module_00", i, ".jit_small")), small);
  folder.write(file("dump/module_0012.jit_step"), large);
  const auto run = hw::read_catalog(folder.path("dump"));
  fs::remove_all(folder.path("dump"));
  EXPECT_TRUE(run->modules.front().open());
  EXPECT_FALSE(run->modules.back().open());
}

TEST_F(Folder, ReadDocumentTakesTheModuleThatALogNames) {
  const std::string path = folder.write(
      "train.log", framed(file("module_0001.jit_init"), small) + framed(file("module_0002.jit_step"), large) +
                       "RESOURCE_EXHAUSTED: Out of memory while trying to allocate 1024 bytes. "
                       "[tf-allocator-allocation-error=''] [executable_name='jit_init']\n");
  EXPECT_EQ(listed("train.log").substr(0, 18), "jit_init jit_step ");
  EXPECT_EQ(hw::summarize(*hw::read_document(path)).name, "jit_init");
}

TEST_F(Folder, SaysWhichCompileIsTheNewest) {
  const std::string old = folder.write(file("dump/module_0009.jit_init"), large);
  fs::last_write_time(old, fs::last_write_time(old) - std::chrono::hours(1));
  const auto run = hw::read_catalog(folder.path("dump"));

  EXPECT_EQ(
      support::lines_of(run->notes),
      "There are 2 compiles of jit_init here. The newest needs 1.1KiB; the module name 'jit_init#2' chooses it.\n");
}

TEST_F(Folder, NamesTheLikelyCauseOfHavingNoDump) {
  fs::create_directory(folder.path("empty"));
  folder.write("early/module_0001.jit_f.before_optimizations.txt", "HloModule jit_f\n");
  folder.write("cache/jit_f-" + std::string(64, 'a') + "-cache", "\x78\x9C");
  folder.write("other/notes.txt", "x");
  EXPECT_TRUE(has(listed("empty"), "was set after the framework had started"));
  EXPECT_TRUE(has(listed("early"), "the compile failed or is still running"));
  EXPECT_TRUE(has(listed("cache"), "compilation cache, which is packed; read it with `python -m highwater`"));
  EXPECT_TRUE(has(listed("other"), "XLA wrote nothing here"));
}

TEST_F(Folder, ReadDocumentCarriesOnPastAnEmptyDumpAndSaysSo) {
  folder.write(file("dump/module_0002.jit_step"), "");
  const auto doc = hw::read_document(folder.path("dump"));
  ASSERT_TRUE(doc);
  EXPECT_EQ(hw::summarize(*doc).name, "jit_init");
  EXPECT_TRUE(has(support::lines_of(hw::summarize(*doc).notes), "module_0002.jit_step"));
}

TEST_F(Folder, TheModulesOfALogAreNotReadAgain) {
  for (int i = 0; i < 9; ++i) folder.write(support::join("logs/", std::to_string(i), ".log"), small + large);
  const auto run = hw::read_catalog(folder.path("logs"));
  fs::remove_all(folder.path("logs"));
  ASSERT_EQ(run->modules.size(), 18U);
  EXPECT_EQ((*diff_modules(*run, *run)).new_total, 9U * (12564 + 1088));
}

TEST_F(Folder, ADumpThatChangesBeforeItIsOpenedAgainIsAnError) {
  for (int i = 2; i < 10; ++i) folder.write(file("dump/module_000" + std::to_string(i) + ".jit_f"), small);
  const auto run = hw::read_catalog(folder.path("dump"));
  ASSERT_TRUE(run->modules.at(1).open());
  folder.write(file("dump/module_0002.jit_f"), large);
  EXPECT_TRUE(has(run->modules.at(1).open().error().message, "changed while"));
}

TEST_F(Folder, AMappedFileThatIsRewrittenIsNoticedAndOneThatGrowsIsNot) {
  const std::string text = large + std::string(200'000, '\n');
  const std::string path = folder.write("big.txt", text);
  fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  hw::read_options options;
  options.map = true;
  const auto doc = hw::read_document(path, options);
  EXPECT_FALSE(hw::changed_file(*doc));
  std::ofstream(path, std::ios::app) << "step 2\n";
  EXPECT_FALSE(hw::changed_file(*doc));
  folder.write("big.txt", support::replaced(text, "kernel", "colonl"));
  EXPECT_TRUE(hw::changed_file(*doc));
  folder.write("big.txt", text.substr(0, text.size() - 5) + small);
  EXPECT_TRUE(hw::changed_file(*doc));
}

TEST_F(Folder, ADiffMatchesRenumberedModules) {
  folder.write(file("dump/module_0002.SyncTensorsGraph.21"), small);
  folder.write(file("new/module_0001.jit_init"), small);
  folder.write(file("new/module_0002.SyncTensorsGraph.25"), large);
  const auto changes = diff_modules(*hw::read_catalog(folder.path("dump")), *hw::read_catalog(folder.path("new")));
  ASSERT_EQ(changes->rows.size(), 2U);
  EXPECT_EQ(changes->rows[0].label, "SyncTensorsGraph.25");
  EXPECT_EQ(changes->rows[0].old_amount, 1088U);
}

const std::string crash = "RESOURCE_EXHAUSTED: Out of memory while trying to allocate 5368709120 bytes.\n";

std::string noise(std::size_t size) {
  std::mt19937 random(static_cast<unsigned>(size));
  std::string text(size, '\0');
  for (char& c : text) c = static_cast<char>(random());
  return text;
}

TEST_F(Folder, ALogIsReadWhateverControlCharactersItHolds) {
  const std::string starts[] = {"1/9 [=>..]" + std::string(300, '\b') + "\n",
                                std::string(100'000, '\0'),
                                "first writer\n" + std::string(5000, '\0'),
                                std::string(std::size_t{65} << 20, '\0') + "step 7\n",
                                "\x01\x1B[0m\x02>>> \x0E\x0F\a\n",
                                noise(3000) + "\n" + std::string(600, '.') + "\n"};
  for (const std::string& start : starts) {
    folder.write("dump/job.o17", start + crash);
    EXPECT_EQ(listed(), "jit_init job.o17 ") << &start - starts;
  }
  folder.write("dump/job.o17", std::string(64, '\0') + large);
  EXPECT_EQ(listed(), "job.o17 jit_init ");
  fs::remove(folder.path("dump/job.o17"));
  folder.write("dump/train.log.1", noise(3000) + "\n" + crash + noise(3000));
  EXPECT_EQ(listed(), "jit_init train.log.1 ");
}

TEST_F(Folder, DataIsPassedOver) {
  folder.write("dump/weights.bin", noise(5000) + "\n" + crash + noise(5000));
  folder.write("dump/zeros.npy", "\x93NUMPY {'descr': '<f4'}\n" + std::string(std::size_t{65} << 20, '\0'));
  folder.write("dump/garbage.log", noise(5000));
  folder.write("dump/saved_model.pb", support::field(1, support::field(1, 7) + support::field(2, 9)));
  EXPECT_EQ(listed(), "jit_init ");
}

TEST_F(Folder, ABareAssignmentIsReadUnderAnyName) {
  folder.write("dump/plan.bin", support::part_of(support::fixture(support::scan_mlp_proto), 3));
  EXPECT_EQ(listed(), "plan.bin jit_init ");
}

TEST_F(Folder, AProtoOrAPackedLogThatCannotBeReadIsAProblem) {
  for (const char* name : {"host.xplane.pb", "step.hlo.pb", "slurm-7.out", "log.jsonl.gz"})
    folder.write(support::join("dump/", name), has(name, ".pb") ? "" : "\x1F\x8B\x08");
  EXPECT_EQ(listed(), "jit_init [host.xplane.pb] [log.jsonl.gz] [slurm-7.out] [step.hlo.pb] ");
}

TEST_F(Folder, AProtoIsHeldToTheTextOfItsName) {
  const std::string proto = support::fixture(support::scan_mlp_proto);
  const std::string twin = folder.write(file("dump/module_0001.jit_init", ".hlo.pb"), proto);
  const hw::catalog run = *hw::read_catalog(folder.path("dump"));
  EXPECT_TRUE(has(support::lines_of(run.modules.at(0).problems), twin + ": this proto needs 265.1KiB, in other"));

  folder.write(file("dump/module_0001.jit_init"), support::fixture(support::scan_mlp_stem + "-buffer-assignment.txt"));
  EXPECT_EQ(listed(), "jit_init ");
  folder.write(file("dump/module_0001.jit_init", ".hlo.pb"), proto.substr(0, proto.size() / 2));
  EXPECT_EQ(listed(), "jit_init! ");
}

TEST_F(Folder, AProtoForAnotherBackEndIsAModuleOfItsOwn) {
  folder.write("dump/module_0001.jit_init.gpu_after_optimizations.hlo.pb", support::fixture(support::scan_mlp_proto));
  EXPECT_EQ(listed(), "jit_init jit_init#2 ");
}

TEST_F(Folder, NoFileOfAModuleIsOverwrittenWhicheverWasRead) {
  const std::string text = folder.path(file("dump/module_0001.jit_init"));
  const std::string proto =
      folder.write(file("dump/module_0001.jit_init", ".hlo.pb"), support::fixture(support::scan_mlp_proto));
  const std::string table = folder.write(file("dump/module_0001.jit_init", ".csv"), "id\n");
  for (const std::string& input : {folder.path("dump"), text, proto}) {
    const hw::catalog run = *hw::read_catalog(input);
    EXPECT_TRUE(would_overwrite(text, run) && would_overwrite(proto, run)) << input;
    EXPECT_FALSE(would_overwrite(table, run));
  }
}

TEST_F(Folder, OnlyTheCommandsUserIsToldOfFlags) {
  folder.write(file("dump/module_0002.jit_init"), large);
  hw::catalog_options options;
  const auto notes = [&] { return support::lines_of(notes_on_first(*hw::read_catalog(folder.path("dump"), options))); };
  EXPECT_TRUE(has(notes(), "a module's name chooses one") && !has(notes(), "--")) << notes();
  options.audience = hw::audience::command_line;
  EXPECT_TRUE(has(notes(), "--module chooses one") && has(notes(), "--module 'jit_init"));
}

}  // namespace
