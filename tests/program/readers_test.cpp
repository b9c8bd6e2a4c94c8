#include <map>
#include <set>
#include <string>

#include "../support/programs.hpp"

namespace {

// Each instruction by its name, with its shape, operands and attributes. An empty list says as much as none.
std::map<std::string, std::string> rows_of(const hw::detail::hlo_module& hlo, std::set<int>& keys) {
  std::map<std::string, std::string> rows;
  for (const hw::detail::hlo_instruction& item : hlo.instructions) {
    std::string& row = rows[std::string(item.name)];
    row = support::join(hlo.shapes[item.shape].text.raw(), " ", item.opcode, " ", item.number);
    for (const auto operand : hlo.operands(item)) row += support::join(" %", hlo[operand].name);
    for (const auto callee : hlo.callees(item)) row += support::join(" @", hlo[callee].name);
    for (int key = 0; key <= hw::detail::full_matrices; ++key) {
      for (const std::uint64_t number : hlo(item, static_cast<hw::detail::attribute>(key))) {
        row += support::join(" ", key, "=", number);
        keys.insert(key);
      }
    }
  }
  return rows;
}

TEST(Readers, TextAndProtoGiveTheSameRows) {
  const std::string stem = "proto/attributes/module_0000.jit_each.cpu_after_optimizations";
  const std::string text = support::fixture(stem + ".txt");
  const std::string bytes = support::fixture(stem + ".hlo.pb");
  hw::detail::hlo_module binary;
  hw::detail::proto_module_filler filler(binary, false);
  ASSERT_TRUE(hw::proto::parse(bytes, filler));
  filler.finish();

  std::set<int> keys;
  EXPECT_EQ(rows_of(binary, keys), rows_of(support::read_module(text), keys));
  namespace has = hw::detail;
  for (const int key : {has::tiled_dimensions, has::dilated_dimensions, has::slice_limits, has::right_contracted,
                        has::kernel_labels, has::window_dimensions, has::index_dimension, has::scalar_value})
    EXPECT_EQ(keys.count(key), 1U) << key;
}

}  // namespace
