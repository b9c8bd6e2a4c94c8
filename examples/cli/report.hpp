// The report command: the page from page/, with each module's details inside it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "answer.hpp"

namespace cli {

// embed_page.cmake writes these bytes.
inline constexpr unsigned char page_bytes[] = {
#include "page.inc"
};

// More would make the page slow to open, and these are the largest.
inline constexpr std::size_t most_modules_in_a_page = 12;

inline std::string attribute_text(std::string_view raw) {
  std::string text;
  for (const char c : hw::printable(raw)) {
    const bool is_markup = std::string_view("&<>\"'=").find(c) != std::string_view::npos;
    text += is_markup ? "&#" + std::to_string(c) + ";" : std::string(1, c);
  }
  return text;
}

inline exit_status write_report(const arguments& given, workspace& loaded) {
  const std::vector<hw::catalog_entry>& modules = loaded.run.modules;
  std::vector<hw::any_document> docs;
  for (std::size_t i = 0; i < std::min(modules.size(), most_modules_in_a_page); ++i) {
    const auto doc = modules[i].open();
    if (!doc) return refuse(doc.error());
    loaded.problems.add(hw::verify(*doc));
    docs.push_back(*doc);
  }
  std::vector<std::string> notes = loaded.run.notes;
  if (docs.size() < modules.size()) {
    notes.push_back("The page has the largest " + std::to_string(docs.size()) + " of " +
                    std::to_string(modules.size()) + " modules; --module chooses another.");
    tell(notes.back());
  }

  const std::string_view page(reinterpret_cast<const char*>(page_bytes), sizeof page_bytes);
  constexpr std::string_view marker = "<!-- modules -->";
  const exit_status status = deliver(given, loaded.problems.status(), [&](const hw::sink& out) {
    bool sound = out(page.substr(0, page.find(marker)));
    for (std::size_t i = 0; sound && i < docs.size(); ++i) {
      hw::analyzer subject(docs[i]);
      sound =
          out(R"(<script type="application/json" class="module" title=")" + attribute_text(modules[i].label) + "\">") &&
          hw::write_details(out, subject, notes) && out("</script>\n");
    }
    return sound && out(page.substr(page.find(marker) + marker.size()));
  });
  return unless_changed(docs, status);
}

}  // namespace cli
