#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <string>

#include "../support/plans.hpp"
#include "../support/scratch.hpp"
#include "../support/unprivileged.hpp"

namespace {

class Writing : public testing::Test {
 protected:
  using perms = std::filesystem::perms;

  static std::string write_new(const std::string& path) {
    const auto error = hw::write_file(path, [](const hw::sink& out) { return out("new"); });
    return error ? error->message : support::contents_of(path);
  }

  auto files() const { return std::distance(std::filesystem::directory_iterator(folder.path()), {}); }

  support::scratch folder;
  const std::string path = folder.write("out.csv", "old and longer");
};

TEST_F(Writing, AFailureLeavesTheOldFileAndNothingElse) {
  EXPECT_TRUE(hw::write_file(path, [](const hw::sink& out) { return !out("half"); }));
  EXPECT_EQ(support::contents_of(path), "old and longer");
  EXPECT_EQ(write_new(path), "new");
  EXPECT_EQ(files(), 1);
  EXPECT_EQ(write_new(folder.path("no/such/folder")), "cannot write it: No such file or directory");
}

TEST_F(Writing, AnInterruptLeavesTheOldFileAndNothingElse) {
  const pid_t child = fork();
  if (child == 0) {
    static_cast<void>(std::signal(SIGINT, SIG_DFL));
    static_cast<void>(hw::write_file(path, [](const hw::sink& out) { return out("half") && std::raise(SIGINT) == 0; }));
    _exit(0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_EQ(support::contents_of(path), "old and longer");
  EXPECT_EQ(files(), 1);
}

TEST_F(Writing, AReadOnlyFileIsRefused) {
  std::filesystem::permissions(path, perms::owner_read);
  EXPECT_EQ(write_new(path), "cannot write it: Permission denied");
  EXPECT_EQ(support::contents_of(path), "old and longer");
}

TEST_F(Writing, LinksOwnerAndPermissionsStay) {
  const uid_t owner = geteuid() == 0 ? 65534 : geteuid();
  ASSERT_EQ(chown(path.c_str(), owner, static_cast<gid_t>(-1)), 0);
  ASSERT_EQ(chmod(path.c_str(), 0640), 0);
  EXPECT_EQ(write_new(path), "new");
  struct stat status = {};
  ASSERT_EQ(stat(path.c_str(), &status), 0);
  EXPECT_EQ(status.st_uid, owner);
  EXPECT_EQ(status.st_mode & 0777U, 0640U);

  std::filesystem::create_hard_link(folder.write("one", "old and longer"), folder.path("two"));
  EXPECT_EQ(write_new(folder.path("one")), "new");
  EXPECT_EQ(support::contents_of(folder.path("two")), "new");
}

TEST_F(Writing, ADanglingLinkIsFollowed) {
  std::filesystem::create_symlink("target", folder.path("link"));
  EXPECT_EQ(write_new(folder.path("link")), "new");
  EXPECT_EQ(support::contents_of(folder.path("target")), "new");
  std::filesystem::create_symlink("loop", folder.path("loop"));
  EXPECT_EQ(write_new(folder.path("loop")), "cannot write it: Too many levels of symbolic links");
}

TEST_F(Writing, NeedsNeitherAWritableFolderNorRoomInTheName) {
  EXPECT_EQ(write_new(folder.path(std::string(252, 'n'))), "new");
  ASSERT_EQ(chmod(path.c_str(), 0666), 0);
  ASSERT_EQ(chmod(folder.path().c_str(), 0555), 0);
  {
    const support::unprivileged user;
    EXPECT_EQ(write_new(path), "new");
  }
  ASSERT_EQ(chmod(folder.path().c_str(), 0755), 0);
}

}  // namespace
