// A loop that cannot be made safe, so the compiler must warn of it.
#include <highwater/highwater.hpp>

std::uint64_t sum_of_rows(const highwater::any_document& doc) {
  std::uint64_t sum = 0;
#ifndef SAFE
  for (const auto& row : highwater::break_down(doc)->rows) sum += row.amount;
#endif
  for (const auto& row : (*highwater::break_down(doc)).rows) sum += row.amount;
  return sum;
}
