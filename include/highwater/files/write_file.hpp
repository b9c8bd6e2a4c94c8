// Writing a file whole or not at all.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "../output/sink.hpp"
#include "read_file.hpp"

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

inline std::error_code replace_file(const std::string& path, const std::function<bool(const sink&)>& write) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  // A device or a pipe cannot be replaced.
  if (fs::exists(old) && !fs::is_regular_file(old))
    return fill_and_close(open_file(std::fopen(path.c_str(), "wb")), write);

  const fs::path resolved = fs::canonical(path, ignored);
  const std::string target = resolved.empty() ? path : resolved.string();
  std::string draft;
  open_file file;
  for (unsigned attempt = 0; !file; ++attempt) {
    draft = join(target, ".part", attempt);
    file.reset(std::fopen(draft.c_str(), "wbx"));
    if (!file && (errno != EEXIST || attempt == 1000)) return last_error();
  }
  if (fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
  std::error_code why = fill_and_close(std::move(file), write);
  if (!why) fs::rename(draft, target, why);
  if (why) fs::remove(draft, ignored);
  return why;
}

}  // namespace detail

/// Gives `write` a sink for the file, or for standard output if the path is `-`. Returns the problem, if there was
/// one, and then a file that was there is as it was.
[[nodiscard]] inline std::optional<problem> write_file(const std::string& path,
                                                       const std::function<bool(const sink&)>& write) {
  const std::error_code why = path == "-" ? detail::fill(stdout, write) : detail::replace_file(path, write);
  if (!why) return std::nullopt;
  return detail::file_problem(path == "-" ? "<stdout>" : path, "write it", why);
}

HIGHWATER_DETAIL_END
