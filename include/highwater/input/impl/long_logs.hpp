// Cuts a long log down to the stretches around what may be a message. Every later stage reads each line several times,
// so this one pass is all that most of a log gets. It sees the text before any container is opened, and so it only
// asks whether a place could be one of ours.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "prefix.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::size_t phrase_count = anchor_count + wording_table::count;

constexpr std::string_view phrase_at(std::size_t index) {
  return index < anchor_count ? anchors[index].text.view() : wording_table::all[index - anchor_count].key();
}

inline constexpr phrase_finder<phrase_count> any_phrase_finder(phrase_at);

constexpr bool may_start_interruption(char c) {
  return c == '\n' || c == '\r' || c == '\033' || c == '\xC2' || c == '\\';
}

// An interruption is what a later stage takes out of a phrase, or turns into a plain character: a terminal's line
// break, a color, a no-break space or one of JSON's escapes. Returns false if none starts here.
inline bool skip_interruption(cursor& in, std::string& out) {
  if (in.skip('\n') || in.skip('\r') || in.skip("\\n") || in.skip("\\r")) return true;
  if (in.skip("\xC2\xA0") || in.skip("\\u00a0") || in.skip("\\u00A0")) return out += ' ', true;
  if (in.skip("\033[") || in.skip("\\u001b[") || in.skip("\\u001B[")) {
    while (is_digit(in.front()) || in.front() == ';') ++in.at;
    return in.skip('m') || in.skip('K'), true;
  }
  if (in.size() < 6 || !in.skip("\\u00")) return false;
  const auto digit = [](char c) { return is_digit(c) ? c - '0' : (c | 32) - 'a' + 10; };
  out += static_cast<char>(digit(in.at[0]) * 16 + digit(in.at[1]));
  in.at += 2;
  return true;
}

// The text around a place with its interruptions taken out, and where in that the place is.
inline std::size_t mend_around(const char* at, cursor text, std::string& out) {
  constexpr std::ptrdiff_t margin = 256;
  const auto mend = [&out](cursor in) {
    while (!in.empty()) {
      if (!may_start_interruption(*in.at) || !skip_interruption(in, out)) out += *in.at++;
    }
    return out.size();
  };
  out.clear();
  const std::size_t place = mend(cursor(at - smaller(at - text.at, margin), at));
  mend(cursor(at, at + smaller(text.end - at, margin)));
  return place;
}

// What may start at a phrase that was found.
inline maybe<content> may_open(std::size_t index, const char* at, cursor text) {
  if (index >= anchor_count) {
    // JSON can escape any punctuation, such as that in `Can't`.
    const bool starts = wording_table::all[index - anchor_count].start_before(at, text, 3) != nullptr;
    return starts ? maybe(content::oom) : nothing;
  }
  const anchor& found = anchors[index];
  cursor after(at + found.text.size, text.end);
  if (found.place == anchoring::starts_entry && *at != '.' && !is_digit(after.front())) return nothing;
  while (found.place == anchoring::fills_line && after.skip(' ')) continue;
  const bool goes_on = is_letter(after.front()) || is_digit(after.front());
  return found.place == anchoring::fills_line && goes_on ? nothing : maybe(found.opens);
}

// A word such as `memory` is the key of several wordings, and can be on every line of a log. The capital that such a
// wording starts with is rare, so knowing where the next one is rules out thousands of places at once.
class start_filter {
 public:
  explicit start_filter(cursor text) : text_(text) {}

  // Places come from left to right, give or take two bytes.
  bool may_start_before(std::size_t index, const char* key_at) {
    if (index < anchor_count) return true;
    const char letter = *wording_table::all[index - anchor_count].text.data;
    const char*& next = next_[static_cast<unsigned char>(letter)];
    if (next == nullptr || next < key_at) {
      const char* const end = key_at + smaller<std::ptrdiff_t>(text_.end - key_at, 1 << 14);
      next =
          find_char(larger(next == nullptr ? text_.at : next, key_at - smaller(key_at - text_.at, wording::reach + 2)),
                    end, letter);
    }
    return next <= key_at;
  }

 private:
  cursor text_;
  const char* next_[256] = {};
};

// Every three characters in a row of any phrase, and the first three of each wording, which `may_open` looks for.
class trigram_set {
 public:
  trigram_set() : bits_(1 << 18) {
    const auto add = [this](std::string_view text) {
      for (std::size_t i = 2; i < text.size(); ++i) bits_[place(text[i - 2], text[i - 1], text[i])] = true;
    };
    for (std::size_t index = 0; index < phrase_count; ++index) add(phrase_at(index));
    for (const wording& item : wording_table::all) add(item.text.view().substr(0, 3));
  }

  // Another interruption may stand for anything.
  bool may_have(char a, char b, char c) const { return may_start_interruption(c) || bits_[place(a, b, c)]; }

 private:
  static std::size_t place(char a, char b, char c) {
    const auto low = [](char letter) { return std::size_t{static_cast<unsigned char>(letter)} % 64; };
    return low(a) << 12 | low(b) << 6 | low(c);
  }

  lean_vector<bool> bits_;
};

// Calls `visit(kind, at)` for what may start at an interruption, once that is taken out. Few lie where a phrase could,
// so most cost two looks at a table.
template <class Visit>
void find_broken_phrases(cursor text, const Visit& visit) {
  const trigram_set trigrams;
  constexpr char openers[] = {'\n', '\033', '\xC2', '\\'};
  const char* next[4];
  // Looking only a little ahead for the rare ones keeps the text in the cache for all four.
  const auto seek = [&](std::size_t i, const char* from) {
    next[i] = find_char(from, from + smaller<std::ptrdiff_t>(text.end - from, 1 << 15), openers[i]);
  };
  for (std::size_t i = 0; i < 4; ++i) seek(i, text.at);
  std::string mended;
  for (cursor in = text;;) {
    const char* at = text.end;
    for (std::size_t i = 0; i < 4; ++i) {
      if (next[i] < in.at) seek(i, in.at);
      at = smaller(at, next[i]);
    }
    if (at == text.end) return;
    if (*at != '\n' && (*at == '\r' || !may_start_interruption(*at))) {
      in.at = at + 1;
      continue;
    }
    mended.clear();
    for (in.at = at + (*at == '\n' ? 1 : 0);
         may_start_interruption(in.front()) && mended.empty() && skip_interruption(in, mended);)
      continue;
    in.at = larger(in.at, at + 1);
    at -= at != text.at && at[-1] == '\r' ? 1 : 0;
    if (at - text.at < 2 || in.size() < 2) continue;  // both ends are kept anyway
    const char after[2] = {mended.empty() ? in.at[0] : mended[0], mended.empty() ? in.at[1] : in.at[0]};
    if (!trigrams.may_have(at[-2], at[-1], after[0]) && !trigrams.may_have(at[-1], after[0], after[1])) continue;
    const std::size_t place = mend_around(at, text, mended);
    any_phrase_finder.find(cursor(mended), [&](std::size_t index, const char* start) {
      const auto first = static_cast<std::size_t>(start - mended.data());
      // A heading no longer fills its line here, so one that was broken counts as it is.
      const bool is_heading = index < anchor_count && first <= place && place < first + phrase_at(index).size();
      if (const maybe<content> kind = is_heading ? anchors[index].opens : may_open(index, start, cursor(mended)))
        visit(*kind, at);
      return false;
    });
  }
}

// Whole lines, where a progress bar's carriage return ends one too. Empty if the text may hold a dump or a report,
// whose lines can be any distance from an anchor.
inline lean_vector<cursor> stretches_to_keep(cursor text, std::ptrdiff_t reach) {
  lean_vector<cursor> kept;
  const auto keep = [&](const char* at, std::ptrdiff_t ahead) {
    const auto starts_line = [&text](const char* place) {
      return place == text.at || place == text.end || place[-1] == '\n' || (place[-1] == '\r' && *place != '\n');
    };
    const char* const done = kept.empty() ? text.at : kept.back().end;
    cursor next(at - smaller(at - text.at, reach), at + smaller(text.end - at, ahead));
    if (next.end <= done) return;
    while (next.at > done && !starts_line(next.at)) --next.at;
    while (!starts_line(next.end)) ++next.end;
    kept.empty() || next.at > done ? kept.push_back(next) : static_cast<void>(kept.back().end = next.end);
  };
  if (text.end - text.at <= 2 * reach) return kept;
  lean_vector<const char*> places;
  bool has_other = false;
  const auto note = [&](content kind, const char* at) {
    if (places.empty() || at < places.back() || at - places.back() > reach / 256) places.push_back(at);
    has_other = has_other || (kind != content::oom && kind != content::usage_report);
  };
  start_filter starts(text);
  any_phrase_finder.find(
      text,
      [&](std::size_t index, const char* at) {
        if (const maybe<content> kind = may_open(index, at, text)) note(*kind, at);
        return has_other;
      },
      [&starts](std::size_t index, const char* at) { return starts.may_start_before(index, at); });
  if (!has_other) find_broken_phrases(text, note);
  sort_items(places);
  keep(text.at, 4096);  // a table's titles
  for (const char* at : places) keep(at, reach);
  keep(text.end, 0);
  return has_other ? lean_vector<cursor>() : kept;
}

// The reach is enough for a thousand processes to take turns between two anchors of one message.
inline source without_far_lines(const source& input, std::ptrdiff_t reach = 1 << 20) {
  const lean_vector<cursor> kept = stretches_to_keep(cursor(input.text()), reach);
  if (kept.size() < 2) return input;
  line_copier out;
  std::uint64_t number = 1;
  cursor passed(input.text());
  for (cursor lines : kept) {
    for (passed.end = lines.at; passed.take_until('\n'), passed.skip('\n');) ++number;
    if (!out.text.empty()) out.add("\n", number, 0);
    for (passed.at = lines.end; !lines.empty(); number += lines.at[-1] == '\n' ? 1U : 0U) {
      const char* const first = take_line(lines).data();
      out.add(between(first, lines.at), number, 0);
    }
  }
  return out.in_place_of(input);
}

}  // namespace detail
HIGHWATER_DETAIL_END
