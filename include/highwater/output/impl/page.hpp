// Puts each module's details into the page, with all that the command would say around it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../input/shared/limits.hpp"
#include "../../support/lean_vector.hpp"
#include "../page.hpp"
#include "details.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string attribute_text(std::string_view raw) {
  std::string text;
  for (const char c : printable(raw))
    text += contains("&<>\"'=", {&c, 1}) ? join("&#", static_cast<std::uint64_t>(c), ";") : std::string(1, c);
  return text;
}

// `jit_step#2, 1.50GiB, rank1/module_0012`
inline std::string menu_entry(const catalog_entry& entry, std::string_view root) {
  const std::string_view path = entry.summary.file;
  const std::string_view file = base_name(path);
  const std::string_view number = module_number_part(file);
  std::string_view folder = path.substr(0, path.size() - file.size());
  folder = starts_with(folder, root) ? folder.substr(root.size()) : std::string_view();
  const std::string place = join(folder.substr(starts_with(folder, "/") ? 1 : 0),
                                 number.empty() ? file : number.substr(0, number.size() - 1));
  const maybe<bytes> size = size_of(entry.summary);
  return join(entry.label,
              entry.summary.damaged ? ", damaged"
              : size                ? join(", ", entry.summary.estimated ? "about " : "", *size)
                                    : "",
              starts_with(entry.label, place) ? "" : join(", ", place));
}

// A problem that is not of the module on whose page it stands.
inline problem placed(problem item, std::string_view owner) {
  item.message += join(" (in ", owner, ")");
  return item;
}

class page_writer {
 public:
  page_writer(const catalog& run, const page_options& options)
      : run_(run), options_(options), count_(smaller(run.modules.size(), options.most_modules)) {
    context_.budget = options.budget;
    context_.notes = run.notes;
    if (count_ < run.modules.size())
      context_.notes.push_back(
          join("The page has the first ", count_, " of ", run.modules.size(), " modules; ",
               run.audience == audience::library ? "a module's name chooses another." : "--module chooses another."));
    context_.problems = run.unreadable;
    if (!options.against) return;
    for (const problem& item : options.against->unreadable)
      context_.problems.push_back(placed(item, "the earlier run"));
    const run_pairing pairs(*options.against, run);
    for (std::size_t place = 0; place < run.modules.size(); ++place) matches_.push_back(pairs.earlier_of(place));
    if (run.modules.size() == 1 && options.against->modules.size() == 1) matches_[0] = 0;
  }

  bool write(const sink& target) {
    // A module that cannot be opened is a problem on the page of each of the others.
    lean_vector<outcome<any_document>> docs;
    for (std::size_t i = 0; i < count_; ++i) docs.push_back(open(run_.modules[i], context_));
    bool sound = true;
    for (std::size_t i = 0; sound && i < count_; ++i) {
      if (docs[i]) sound = write_module(target, i, *docs[i]);
    }
    return sound;
  }

 private:
  void tell(const problem& item) const {
    if (options_.on_problem) options_.on_problem(item);
  }

  outcome<any_document> open(const catalog_entry& entry, details_context& context) const {
    auto doc = entry.open();
    if (!doc) tell(context.problems.emplace_back(doc.error()));
    return doc;
  }

  bool write_module(const sink& target, std::size_t place, const any_document& doc) const {
    details_context context = context_;
    const outcome<any_document> earlier =
        options_.against && matches_[place] ? open(options_.against->modules[*matches_[place]], context) : problem();
    if (options_.against && !matches_[place])
      context.notes.push_back(join(options_.against->path, " has no such module to compare with."));
    if (earlier) context.earlier = &*earlier;
    std::vector<problem> found = verify(doc);
    for (const problem& item : found) tell(item);
    for (const problem& item : earlier ? problems_of(*earlier) : std::vector<problem>()) {
      tell(item);
      found.push_back(placed(item, "the earlier run"));
    }
    append_all(found, context.problems);
    context.problems = std::move(found);
    for (std::size_t i = 0; i < run_.modules.size() && context.problems.size() < most_problems; ++i) {
      const catalog_entry& other = run_.modules[i];
      // Its own page has the rest of its problems.
      if (i != place && !other.problems.empty())
        context.problems.push_back(placed(
            other.problems.front(), join("another module, ", other.label, ", which may be larger than this one")));
    }
    analyzer subject(doc);
    const bool sound = target(R"(<script type="application/json" class="module" title=")" +
                              attribute_text(menu_entry(run_.modules[place], run_.path)) + "\">") &&
                       write_details_in(target, subject, context) && target("</script>\n");
    if (const auto change = changed_file(doc)) tell(*change);
    return sound;
  }

  const catalog& run_;
  const page_options& options_;
  std::size_t count_;
  details_context context_;
  std::vector<maybe<std::size_t>> matches_;
};

}  // namespace detail

HIGHWATER_DETAIL_API bool write_page(const sink& target, std::string_view page_template, const catalog& run,
                                     const page_options& options) {
  constexpr std::string_view mark = "<!-- modules -->";
  const std::size_t at = page_template.find(mark);
  if (at == std::string_view::npos) {
    if (options.on_problem)
      options.on_problem(
          {error_code::bad_request, "", detail::join("a page's template is HTML with ", mark, " in it")});
    return false;
  }
  return target(page_template.substr(0, at)) && detail::page_writer(run, options).write(target) &&
         target(page_template.substr(at + mark.size()));
}

HIGHWATER_DETAIL_END
