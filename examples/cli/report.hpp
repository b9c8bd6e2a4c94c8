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

inline exit_status write_report(const arguments& given, const workspace& loaded) {
  std::vector<document_pointer> docs;
  for (std::size_t i = 0; i < std::min(loaded.modules.size(), most_modules_in_a_page); ++i) {
    const auto doc = open_module(loaded.modules[i]);
    if (!doc) return refuse(doc.error());
    docs.push_back(*doc);
  }
  if (docs.size() < loaded.modules.size()) {
    tell("The page has the largest " + std::to_string(docs.size()) + " of " + std::to_string(loaded.modules.size()) +
         " modules; --module chooses another.");
  }

  const std::string_view page(reinterpret_cast<const char*>(page_bytes), sizeof page_bytes);
  constexpr std::string_view marker = "<!-- modules -->";
  return deliver(given, status_of(loaded), [&](const hw::sink& out) {
    bool sound = out(page.substr(0, page.find(marker)));
    for (std::size_t i = 0; sound && i < docs.size(); ++i) {
      sound = out(R"(<script type="application/json" class="module" title=")" +
                  attribute_text(loaded.modules[i].label) + "\">") &&
              hw::write_details(out, *docs[i]) && out("</script>\n");
    }
    return sound && out(page.substr(page.find(marker) + marker.size()));
  });
}

}  // namespace cli
