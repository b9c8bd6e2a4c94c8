// A module's shapes, each read once. A program has tens of thousands of instructions and a few hundred shapes.
//
// A result is a tree, of one array or of nested tuples. Its nodes, in order, are its *slots*:
// `(f32[2], (s32[], s32[]))` has five, for the indices {}, {0}, {1}, {1,0} and {1,1}.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../../hlo/shape.hpp"
#include "../../input/shared/limits.hpp"
#include "../../support/ids.hpp"
#include "../../support/key_index.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class shape_id : std::uint32_t {};

inline constexpr std::size_t highest_rank = 64;  // so that a set of dimensions fits one word

struct typed_shape {
  shape_view text;
  std::string_view element_type;
  list_place extents;
  list_place minor_to_major;  // a permutation
  list_place all_slots;       // their shapes
  list_place members;         // of a tuple: the slot of each element
  std::uint64_t elements = 0;
  std::uint64_t size = 0;  // in bytes, without padding
  unsigned bits = 0;       // of an element
  bool is_tuple = false;
  bool is_floating = false;
  bool is_half = false;  // bf16 or f16
};

class shape_table {
 public:
  const typed_shape& operator[](shape_id id) const { return rows_[id]; }
  id_range<shape_id> ids() const { return rows_.ids(); }
  number_list extents(shape_id id) const { return rows_[id].extents.in(numbers_); }
  number_list minor_to_major(shape_id id) const { return rows_[id].minor_to_major.in(numbers_); }
  number_list members(shape_id id) const { return rows_[id].members.in(numbers_); }
  items_view<shape_id> all_slots(shape_id id) const { return rows_[id].all_slots.in(slots_); }

  // The slot at an index such as `{1,0}`, if the shape has it.
  maybe<std::uint32_t> slot_at(shape_id id, index_view index) const {
    std::uint32_t slot = 0;
    for (const number_view step : index.path()) {
      const number_list inner = members(all_slots(id)[slot]);
      if (step.value().value_or(largest) >= inner.size()) return nothing;
      slot += narrow(inner[static_cast<std::size_t>(*step.value())]);
    }
    return slot;
  }

  // The text must outlive the table. Gives `no_id` for tuples that nest too deep.
  shape_id add(std::string_view text, std::size_t depth = 0) {
    const maybe<std::uint32_t> known = by_text_.find(text);
    return known ? shape_id{*known} : add_new(shape_view(text), depth);
  }

 private:
  HIGHWATER_DETAIL_COLD shape_id add_new(shape_view text, std::size_t depth) {
    lean_vector<shape_id> parts;
    for (const shape_view member : text.elements()) {
      if (depth == deepest_tuple || parts.emplace_back(add(member.raw(), depth + 1)) == no_id) return no_id;
    }
    typed_shape row;
    row.text = text;
    row.is_tuple = text.is_tuple();
    row.size = text.size().value_or(bytes{}).count();
    if (!row.is_tuple) describe_array(row);
    row.all_slots.first = narrow(slots_.size());
    row.members = {narrow(numbers_.size()), narrow(parts.size())};
    slots_.push_back(rows_.next_id());
    for (const shape_id part : parts) {
      numbers_.push_back(slots_.size() - row.all_slots.first);
      for (std::size_t i = 0; i < all_slots(part).size(); ++i) slots_.push_back(all_slots(part)[i]);
    }
    row.all_slots = list_place::since(row.all_slots.first, slots_);
    by_text_.row_for(text.raw(), rows_.size());
    return rows_.add(row);
  }

  void describe_array(typed_shape& row) {
    row.element_type = row.text.element_type();
    row.elements = row.text.element_count().value_or(0);
    row.bits = element_bits(row.element_type).value_or(0);
    row.is_floating = row.bits != 0 && contains("fbc", row.element_type.substr(0, 1));
    row.is_half = ends_with(row.element_type, "f16");
    const std::uint32_t rank = row.text.dimensions().size() > highest_rank ? 0 : narrow(row.text.dimensions().size());
    row.extents = {narrow(numbers_.size()), rank};
    row.minor_to_major = {row.extents.first + rank, rank};
    // Nothing can grow that has no elements, or too many to count.
    for (std::size_t i = 0; i < rank; ++i)
      numbers_.push_back(row.elements != 0 ? *row.text.dimensions().at(i)->size() : 1);
    std::uint64_t seen = 0;
    for (std::size_t i = 0; i < rank; ++i) {
      const std::uint64_t place = row.text.layout().minor_to_major().at(i).value_or({}).value().value_or(largest);
      numbers_.push_back(place);
      if (place < rank) seen |= std::uint64_t{1} << place;
    }
    const bool has_layout = rank == 0 || seen == largest >> (64 - rank);
    for (std::size_t i = 0; i < rank && !has_layout; ++i) numbers_[row.minor_to_major.first + i] = rank - 1 - i;
  }

  id_vector<shape_id, typed_shape> rows_;
  key_index by_text_;
  lean_vector<std::uint64_t> numbers_;
  lean_vector<shape_id> slots_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
