// Writes a file whole or not at all, and otherwise as a shell's `>` would.
//
// The whole output is made in memory first. It then goes to a draft beside the file, and the draft takes the file's
// name. Where that would change more than the contents, because the file has other names or another owner, or where
// no draft can be made, it is written in place.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "../write.hpp"
#include "read_file.hpp"

#if defined(__unix__) || defined(__APPLE__)
#include <fcntl.h>
#include <unistd.h>

#endif

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::error_code fill(std::FILE* file, const std::function<bool(const sink&)>& write) {
  errno = 0;
  const sink to_file = [file](std::string_view text) {
    return std::fwrite(text.data(), 1, text.size(), file) == text.size();
  };
  if (write(to_file) && std::fflush(file) == 0) return {};
  return errno != 0 ? last_error() : std::make_error_code(std::errc::io_error);
}

inline std::error_code fill_and_close(open_file file, const std::function<bool(const sink&)>& write) {
  if (!file) return last_error();
  if (const std::error_code why = fill(file.get(), write)) return why;
  return std::fclose(file.release()) == 0 ? std::error_code() : last_error();
}

#if defined(__unix__) || defined(__APPLE__)

// Opening `/dev/stdout` afresh would empty the log that `>> job.log` sends it to.
inline open_file share_descriptor(int number) {
  const int copy = dup(number);
  open_file file(copy < 0 ? nullptr : fdopen(copy, "wb"));
  if (copy >= 0 && !file) close(copy);
  return file;
}

inline bool copy_owner(const std::string& from, std::FILE* to) {
  struct stat old = {};
  return stat(from.c_str(), &old) == 0 && fchown(fileno(to), old.st_uid, old.st_gid) == 0;
}

// So that a full disk or a size limit is met before the first old byte is lost.
inline std::error_code make_room([[maybe_unused]] std::FILE* file, [[maybe_unused]] std::size_t size) {
#if defined(__linux__)
  const int failure = size == 0 ? 0 : posix_fallocate(fileno(file), 0, static_cast<off_t>(size));
  if (failure == ENOSPC || failure == EFBIG || failure == EDQUOT) return {failure, std::generic_category()};
#endif
  return {};
}

#else

inline open_file share_descriptor(int) { return nullptr; }
inline bool copy_owner(const std::string&, std::FILE*) { return true; }
inline std::error_code make_room(std::FILE*, std::size_t) { return {}; }

#endif

// `/dev/fd/3` or `/proc/self/fd/3`, which `/dev/stdout` is a link to as well.
inline maybe<int> descriptor_named(const std::filesystem::path& path) {
  const maybe_number number = whole_number(path.filename().string());
  const std::string folder = path.parent_path().lexically_normal().string();
  if (!number || *number > 1'000'000 || (folder != "/dev/fd" && folder != "/proc/self/fd")) return nothing;
  return static_cast<int>(*number);
}

// Follows links one by one, since the last may lead to a file that is yet to be made.
inline std::filesystem::path final_target(std::filesystem::path path) {
  std::error_code why;
  for (int hops = 0; hops < 40 && !descriptor_named(path); ++hops) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, why);
    if (why) break;
    path = path.parent_path() / next;
  }
  return path;
}

// Returns nothing if no draft can stand in for the file.
inline std::optional<std::error_code> write_through_draft(const std::filesystem::path& target, bool exists,
                                                          const std::function<bool(const sink&)>& write) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (exists && fs::hard_link_count(target, ignored) != 1) return std::nullopt;
  fs::path draft;
  open_file file;
  for (unsigned attempt = 0; !file; ++attempt) {
    draft =
        target.parent_path() / join(".highwater", attempt, ".part");  // the file's own name may have no room to grow
    file.reset(std::fopen(draft.string().c_str(), "wbx"));
    if (!file && (errno != EEXIST || attempt == 1000)) return exists ? std::nullopt : std::optional(last_error());
  }
  std::optional<std::error_code> why;
  if (!exists || copy_owner(target.string(), file.get())) {
    if (exists) fs::permissions(draft, fs::status(target, ignored).permissions(), ignored);
    why = fill_and_close(std::move(file), write);
    if (!*why) fs::rename(draft, target, *why);
    if (!*why) return why;
  }
  file.reset();
  fs::remove(draft, ignored);
  return why;
}

inline std::error_code write_regular_file(const std::filesystem::path& target, bool exists, const std::string& text) {
  // Opening it asks the system whether we may write it, which renaming would not.
  const auto open_old = [&target] { return open_file(std::fopen(target.string().c_str(), "r+b")); };
  if (exists && !open_old()) return last_error();
  const auto write = [&text](const sink& out) { return out(text); };
  if (const auto why = write_through_draft(target, exists, write)) return *why;
  open_file old = open_old();
  std::error_code why = old ? make_room(old.get(), text.size()) : last_error();
  if (!why) why = fill_and_close(std::move(old), write);
  if (!why) std::filesystem::resize_file(target, text.size(), why);
  return why;
}

inline std::error_code write_to_path(const std::string& path, const std::function<bool(const sink&)>& write) {
  namespace fs = std::filesystem;
  const fs::path target = final_target(path);
  if (const auto number = descriptor_named(target)) return fill_and_close(share_descriptor(*number), write);
  std::error_code why;
  const fs::file_status old = fs::status(target, why);
  if (old.type() == fs::file_type::none) return why;
  // A device or a pipe cannot be replaced.
  if (fs::exists(old) && !fs::is_regular_file(old))
    return fill_and_close(open_file(std::fopen(path.c_str(), "wb")), write);
  // The system lets root write any file, but one that nobody may write was protected on purpose.
  const fs::perms writable = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  if (fs::exists(old) && (old.permissions() & writable) == fs::perms::none)
    return std::make_error_code(std::errc::permission_denied);
  std::string text;
  if (!write(append_to(text))) return std::make_error_code(std::errc::io_error);
  return write_regular_file(target, fs::exists(old), text);
}

}  // namespace detail

HIGHWATER_DETAIL_API std::optional<problem> write_file(const std::string& path,
                                                       const std::function<bool(const sink&)>& write) {
  const std::error_code why = path == "-" ? detail::fill(stdout, write) : detail::write_to_path(path, write);
  if (!why) return std::nullopt;
  return detail::file_problem(path == "-" ? "<stdout>" : path, "write it", why);
}

HIGHWATER_DETAIL_END
