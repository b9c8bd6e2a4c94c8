// Takes a log out of the JSON or CSV that it is kept in: a notebook, a cloud logger's records, an exported table. None
// is known by name. The log is in whichever field has one of our anchors somewhere, and the other fields are dropped.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "fields.hpp"
#include "prefix.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `2026-01-02T03:04:05Z`, or a count from 1970 in seconds or any finer unit. Both sort as text.
inline bool is_time(std::string_view text) {
  const std::size_t digits = smaller(text.find_first_not_of("0123456789"), text.size());
  const bool is_count =
      digits >= 10 && digits % 3 == 1 && text[0] == '1' && (digits == text.size() || text[digits] == '.');
  return text.size() <= 40 && (is_count || (text.size() >= 19 && digits == 4 && text[7] == '-' && text[13] == ':'));
}

// What the fields show of a log's records. A record ends where a field's name comes again.
class record_survey {
 public:
  void operator()(std::string_view name, std::string_view text, std::uint64_t) {
    if (name == plain_line) return;
    field& known = fields_[std::string(name)];
    if (known.record == record_) end_record();
    known.record = record_;
    if (is_time(text) && is_time(known.text) && text != known.text) ++(text < known.text ? falls_ : rises_);
    const bool is_log_text = has_anchor(text);
    known.has_log = known.has_log || is_log_text;
    if (is_log_text) anchored_line_ = text.substr(0, 256);
    known.text = text.substr(0, 256);
  }

  bool has_log(std::string_view name) const {
    const auto found = fields_.find(std::string(name));
    return found != fields_.end() && found->second.has_log;
  }
  bool has_log() const {
    return any_in(fields_, [](const auto& entry) { return entry.second.has_log; });
  }

  // As cloud consoles export them.
  bool is_newest_first() const { return falls_ > rises_; }

  // The field that tells processes apart, such as a pod's name: one line comes with two of its values, which a
  // severity's never does, and a value comes back after another, which a time never does.
  std::string process_field() {
    end_record();
    for (const auto& [name, known] : fields_) {
      if (!known.has_log && known.tells_copies_apart && known.comes_back) return name;
    }
    return std::string(plain_line);
  }

 private:
  struct field {
    std::string text, last_anchored;
    ordered_map<std::string, std::string> by_line;
    ordered_set<std::string> seen;
    std::uint64_t record = 0;
    bool has_log = false, tells_copies_apart = false, comes_back = false;
  };

  void end_record() {
    // The first few anchors show it, and a hostile text gets no more.
    if (!anchored_line_.empty() && ++anchored_records_ <= 256 && fields_.size() <= 256) {
      for (auto& [name, known] : fields_) {
        if (known.record != record_ || is_time(known.text)) continue;
        if (known.by_line.try_emplace(anchored_line_, known.text).first->second != known.text)
          known.tells_copies_apart = true;
        if (!known.seen.insert(known.text) && known.text != known.last_anchored) known.comes_back = true;
        known.last_anchored = known.text;
      }
    }
    anchored_line_.clear();
    ++record_;
  }

  ordered_map<std::string, field> fields_;
  std::string anchored_line_;
  std::uint64_t record_ = 1, anchored_records_ = 0, rises_ = 0, falls_ = 0;
};

// `for_each_field(visit)` is a reader of fields.hpp.
template <class Reader>
source log_in_fields(const source& input, Reader for_each_field) {
  record_survey survey;
  for_each_field([&survey](auto&&... field) { survey(field...); });
  if (!survey.has_log()) return input;

  struct entry {
    std::string text;
    std::uint64_t number;
    std::size_t process;
  };
  lean_vector<entry> entries;
  ordered_map<std::string, std::size_t> processes;
  const std::string process_field = survey.process_field();
  std::string last_name;
  std::size_t process = 0;
  bool process_comes_first = false;  // in each record
  bool ends_inside_a_field = false;
  for_each_field([&](std::string_view name, std::string_view text, std::uint64_t number) {
    const bool is_log = name == plain_line || survey.has_log(name);
    ends_inside_a_field = is_log && !ends_with(text, "\n");
    if (!is_log && name == process_field) {
      if (processes.empty()) process_comes_first = last_name.empty();
      process = processes.try_emplace(std::string(text), processes.size()).first->second;
      if (!process_comes_first) entries.back().process = process;
    }
    // A shipper can keep the line that it received beside the one that it parsed.
    if (!is_log || (!entries.empty() && name != last_name && entries.back().text == text)) return;
    entries.push_back({std::string(text), number, process});
    if (name != plain_line) last_name = name;
  });
  const bool keeps_order = !survey.is_newest_first() && processes.empty();
  if (survey.is_newest_first()) std::reverse(entries.begin(), entries.end());
  if (!processes.empty()) sort_items(entries, [](const entry& a, const entry& b) { return a.process < b.process; });

  line_copier out;
  for (const entry& item : entries) {
    cursor lines(item.text);
    do {
      out.add(take_line(lines), item.number, 0);
      out.text += '\n';
    } while (!lines.empty());
  }
  // The parsers distrust a number at the end of a text that was cut, so such a text must still look cut.
  const char last = cursor(input.text()).back();
  if (ends_inside_a_field && keeps_order && last != '\n' && last != '}' && last != ']') out.text.pop_back();
  return out.in_place_of(input);
}

// Python prints an exception inside a tuple or a dictionary on one line, with `\n` for each of its line breaks.
inline source with_escaped_lines_split(const source& input) {
  const auto is_escaped = [](std::string_view line) {
    const std::size_t first = line.find("\\n");
    if (first == std::string_view::npos) return false;
    const auto match = find_anchor(line.substr(0, first));
    return match && match->found == &any_wording;
  };
  bool has_one = false;
  for (cursor lines(input.text()); !has_one && lines.skip_past("\\n");) {
    const std::string_view before = cursor(input.text().data(), lines.at).take_back_until('\n');
    has_one = is_escaped(between(before.data(), end_of(take_line(lines))));
  }
  if (!has_one) return input;
  line_copier out;
  std::uint64_t number = 0;
  for (cursor lines(input.text()); !lines.empty();) {
    const std::string_view line = take_line(lines);
    const std::string_view whole = between(line.data(), lines.at);
    const std::string text = is_escaped(line) ? to_string(escaped_view(whole)) : std::string(whole);
    ++number;
    for (cursor parts(text); !parts.empty();) {
      const char* const first = take_line(parts).data();
      out.add(between(first, parts.at), number, 0);
    }
  }
  return out.in_place_of(input);
}

inline source out_of_container(const source& input) {
  const std::string_view text = input.text();
  const source from_json = log_in_fields(input, [text](auto visit) { for_each_json_field(text, visit); });
  if (from_json.text().data() != text.data()) return with_escaped_lines_split(from_json);
  for (const char separator : {',', ';', '\t'}) {
    const std::size_t columns = columns_around_anchor(text, separator);
    if (columns != 0) return log_in_fields(input, [&](auto visit) { for_each_cell(text, separator, columns, visit); });
  }
  return with_escaped_lines_split(input);
}

}  // namespace detail
HIGHWATER_DETAIL_END
