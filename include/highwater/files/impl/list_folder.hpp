// Lists the files under a folder, and says what it could not look into.
#pragma once

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include "../../input/impl/file_names.hpp"
#include "read_file.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct folder_listing {
  std::vector<std::string> files;  // sorted
  std::vector<problem> obstacles;
};

// Links to folders are followed, and each folder is entered once. Links wait until last, so that a folder which is
// there under both its own name and a link's goes by its own.
inline folder_listing list_folder(const std::string& top) {
  namespace fs = std::filesystem;
  folder_listing out;
  std::set<fs::path> entered;
  for (std::deque<fs::path> waiting{top}; !waiting.empty();) {
    const fs::path folder = std::move(waiting.front());
    waiting.pop_front();
    std::error_code why;
    if (!entered.insert(fs::canonical(folder, why)).second && !why) continue;
    for (fs::directory_iterator entry(folder, why); !why && entry != fs::directory_iterator(); entry.increment(why)) {
      const std::string path = entry->path().string();
      std::error_code unseen;
      std::error_code ignored;
      if (entry->is_regular_file(unseen)) {
        out.files.push_back(path);
      } else if (entry->is_directory(ignored)) {
        waiting.insert(entry->is_symlink(ignored) ? waiting.end() : waiting.begin(), entry->path());
      } else if (unseen && !starts_with(base_name(path), ".#")) {  // Emacs locks a file with a link to nowhere
        out.obstacles.push_back(
            file_problem(path, entry->is_symlink(ignored) ? "follow this link" : "look at it", unseen));
      } else if (parse_dump_name(path)) {
        out.obstacles.emplace_back(error_code::unreadable, path, "this has a dump's name, but is not a regular file");
      }
    }
    if (why) out.obstacles.push_back(file_problem(folder.string(), "list it", why));
  }
  std::sort(out.files.begin(), out.files.end());
  std::sort(out.obstacles.begin(), out.obstacles.end(), [](auto& a, auto& b) { return a.file < b.file; });
  return out;
}

}  // namespace detail
HIGHWATER_DETAIL_END
