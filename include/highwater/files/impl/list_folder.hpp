// Lists the files under a folder, and says what it could not look into.
#pragma once

#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "../../input/shared/file_names.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/ordered_map.hpp"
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
  ordered_set<std::string> entered;
  std::vector<std::string> waiting{top};
  std::vector<std::string> links;
  for (std::size_t followed = 0; !waiting.empty() || followed < links.size();) {
    if (waiting.empty()) waiting.push_back(links[followed++]);
    const std::string folder = std::move(waiting.back());
    waiting.pop_back();
    std::error_code why;
    if (!entered.insert(fs::canonical(folder, why).string()) && !why) continue;
    for (fs::directory_iterator entry(folder, why); !why && entry != fs::directory_iterator(); entry.increment(why)) {
      const std::string path = entry->path().string();
      std::error_code unseen;
      std::error_code ignored;
      if (entry->is_regular_file(unseen)) {
        out.files.push_back(path);
      } else if (entry->is_directory(ignored)) {
        (entry->is_symlink(ignored) ? links : waiting).push_back(path);
      } else if (unseen && !starts_with(base_name(path), ".#")) {  // Emacs locks a file with a link to nowhere
        out.obstacles.push_back(
            file_problem(path, entry->is_symlink(ignored) ? "follow this link" : "look at it", unseen));
      } else if (parse_dump_name(path)) {
        out.obstacles.emplace_back(error_code::unreadable, path, "this has a dump's name, but is not a regular file");
      }
    }
    if (why) out.obstacles.push_back(file_problem(folder, "list it", why));
  }
  sort_items(out.files);
  sort_items(out.obstacles, [](auto& a, auto& b) { return a.file < b.file; });
  return out;
}

}  // namespace detail
HIGHWATER_DETAIL_END
