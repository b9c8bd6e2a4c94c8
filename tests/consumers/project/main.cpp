#include <highwater/core.hpp>

int main() {
  highwater::xla::totals totals;
  const auto result = highwater::xla::parse("BufferAssignment:\nallocation 0: size 42, constant:\n", totals);
  return result && totals.device_bytes() == highwater::bytes{42} ? 0 : 1;
}
