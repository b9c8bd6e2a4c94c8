// Programs written as HLO text, for the model of a program.
#pragma once

#include <cstdint>
#include <highwater/highwater.hpp>
#include <string>
#include <utility>

#include "plans.hpp"

namespace support {

// `entry` has one instruction to a line, and ends in its root. `others` are the computations that it calls.
inline std::string module_text(const std::string& entry, const std::string& others = {},
                               const std::string& header = {}) {
  const std::size_t last = entry.rfind('%', entry.rfind(" = "));
  return join("HloModule f, is_scheduled=true", header, "\n\n", others, "\n\nENTRY %main () -> () {",
              entry.substr(0, last), "ROOT ", entry.substr(last), "\n}\n");
}

// For a reduce's `to_apply=%add`.
inline const char* const adder = R"(%add (a: f32[], b: f32[]) -> f32[] {
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  ROOT %sum = f32[] add(%a, %b)
})";

// An empty one if there is none of this kind.
inline hw::finding first_finding(const hw::advice& all, hw::finding_kind wanted) {
  for (const hw::finding& item : all.findings) {
    if (item.kind == wanted) return item;
  }
  return {};
}

inline hw::detail::hlo_module read_module(std::string_view text) {
  hw::detail::hlo_module hlo;
  hw::detail::text_reader reader(hlo);
  EXPECT_TRUE(reader.read_outline(text));
  reader.read_bodies();
  return hlo;
}

// Takes what `module_text` does.
struct modelled {
  explicit modelled(const std::string& entry, const std::string& others = {}, const std::string& header = {})
      : text(module_text(entry, others, header)) {}

  std::string text;
  hw::detail::hlo_module hlo = read_module(text);
  hw::detail::program_model model{hlo, {}};

  // The first result of the instruction of this name.
  hw::detail::array_id operator[](const std::string& name) const {
    for (const hw::detail::flow_op& op : model.flow.ops) {
      if (op.hlo->name == name) return op.results.first;
    }
    ADD_FAILURE() << "there is no op " << name;
    return {};
  }
};

// A dump of tests/data, with each `old` in its files replaced.
inline hw::any_document edited_program(const std::string& name, const std::string& old, const std::string& fresh) {
  hw::module_source input = hw::read_modules(data_path(name))->front();
  EXPECT_TRUE(has(input.module_text->text(), old)) << old;
  const auto edit = [&](hw::source& file) {
    std::string text(file.text());
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += fresh.size())
      text.replace(at, old.size(), fresh);
    file = hw::source(std::move(text), file.name());
  };
  edit(*input.module_text);
  for (hw::source& file : input.texts) edit(file);
  return hw::make_document(input);
}

}  // namespace support
