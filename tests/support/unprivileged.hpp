// Permissions mean nothing to root, so a test of them runs as another user for a while.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

namespace support {

class unprivileged {
 public:
  unprivileged() { EXPECT_TRUE(!was_root_ || seteuid(65534) == 0); }
  unprivileged(const unprivileged&) = delete;
  unprivileged& operator=(const unprivileged&) = delete;
  ~unprivileged() { EXPECT_TRUE(!was_root_ || seteuid(0) == 0); }

 private:
  bool was_root_ = geteuid() == 0;
};

}  // namespace support
