// The public `origins`, over all that is worked out about a dump.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "../origins.hpp"
#include "derived.hpp"

HIGHWATER_DETAIL_BEGIN
namespace xla {

HIGHWATER_DETAIL_API origins::origins(const document& doc, frame_choice choice)
    : dump_(std::make_unique<detail::derived>(doc)), choice_(choice) {}
HIGHWATER_DETAIL_API origins::origins(const origins& other) : origins(other.dump_->doc, other.choice_) {}
HIGHWATER_DETAIL_API origins::~origins() = default;

HIGHWATER_DETAIL_API origin origins::of(const value_entry& item) { return dump_->values(choice_).origins.of(item); }
HIGHWATER_DETAIL_API std::string_view origins::role_of(const value_entry& item) {
  return name_of(dump_->role_of(item));
}

}  // namespace xla
HIGHWATER_DETAIL_END
