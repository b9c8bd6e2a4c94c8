// Reading or mapping one file.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "../input/limits.hpp"

#if defined(__unix__) || defined(__APPLE__)
#include <sys/mman.h>
#include <sys/stat.h>
#endif

HIGHWATER_DETAIL_BEGIN

struct read_options : private detail::extensible {
  /// Map large files, which is several times faster than reading them. If a mapped file is cut short while it is
  /// in use, the process gets SIGBUS, so choose this only for files that nobody is writing, or handle the signal.
  bool map = false;
  /// Also load a dump's HLO text, which source lines can need and a summary does not.
  bool module_text = true;
};

namespace detail {

struct file_closer {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using open_file = std::unique_ptr<std::FILE, file_closer>;

inline problem file_problem(const std::string& path, const char* action, std::error_code why) {
  return {error_code::unreadable, path, join("cannot ", action, ": ", why.message())};
}

inline std::error_code last_error() { return {errno, std::generic_category()}; }

inline outcome<source> read_stream(std::FILE* file, const std::string& name, std::size_t expected_size) {
  std::string text;
  for (std::size_t step = expected_size + 1;; step = std::size_t{1} << 20) {
    const std::size_t filled = text.size();
    text.resize(filled + step);
    const std::size_t count = std::fread(text.data() + filled, 1, step, file);
    text.resize(filled + count);
    if (std::ferror(file) != 0) return file_problem(name, "read it", last_error());
    if (count < step) return source(std::move(text), name);
    // A pipe need not end.
    if (auto excess = check_size_limits(source(std::string_view(text), name))) return std::move(*excess);
  }
}

#if defined(__unix__) || defined(__APPLE__)

inline bytes regular_file_size(std::FILE* file) {
  struct stat status = {};
  const bool regular = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
  return bytes{regular ? static_cast<std::uint64_t>(status.st_size) : 0};
}

inline std::optional<source> map_file(std::FILE* file, const std::string& name, std::size_t size) {
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  if (start == MAP_FAILED) return std::nullopt;
  return source({static_cast<const char*>(start), size}, name, {start, [size](void* at) { munmap(at, size); }});
}

#else

inline bytes regular_file_size(std::FILE*) { return {}; }
inline std::optional<source> map_file(std::FILE*, const std::string&, std::size_t) { return std::nullopt; }

#endif

}  // namespace detail

/// `-` is standard input.
inline outcome<source> read_file(const std::string& path, const read_options& options = {}) {
  if (path == "-") return detail::read_stream(stdin, "<stdin>", 0);
  const detail::open_file file(std::fopen(path.c_str(), "rb"));
  if (!file) return detail::file_problem(path, "open it", detail::last_error());
  const bytes size = detail::regular_file_size(file.get());
  if (size > detail::largest_input) return detail::input_too_large(path);
  const auto count = static_cast<std::size_t>(size.count());
  if (options.map && count >= std::size_t{128} << 10) {
    if (auto mapped = detail::map_file(file.get(), path, count)) return std::move(*mapped);
  }
  static_cast<void>(std::setvbuf(file.get(), nullptr, _IONBF, 0));
  return detail::read_stream(file.get(), path, count);
}

HIGHWATER_DETAIL_END
