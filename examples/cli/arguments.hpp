// The command line.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <highwater/highwater.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cli {

namespace hw = highwater;

struct arguments {
  std::string command;  // empty for the one screen
  std::vector<std::string> operands;
  std::optional<std::string> module_name, against, target, output;
  hw::maybe<std::uint64_t> top;
  hw::maybe<hw::bytes> budget;
  hw::maybe<hw::growth_limit> max_growth;
  hw::breakdown_options view;
  bool json = false;
  bool markdown = false;
};

struct command_form {
  std::string_view name;
  std::string_view operands;
  std::string_view options;  // each followed by a space
};

inline constexpr command_form command_forms[] = {
    {"", "PATH", "--module --top "},
    {"summary", "PATH", "--module --json --top "},
    {"records", "PATH", "--module --json "},
    {"peak", "PATH", "--module --json --top --by --at --space --tile --frame "},
    {"value", "PATH NAME", "--module --json --top --frame "},
    {"advise", "PATH", "--module --json --top --budget "},
    {"diff", "OLD NEW", "--module --json --markdown --top --by --space --tile --frame "},
    {"check", "PATH", "--module --json --top --budget --against --max-growth --space "},
    {"report", "PATH", "--module -o --against --budget "},
    {"export", "PATH", "--module -o --to --by --at --space --tile --frame "},
};

inline hw::problem usage_error(const std::string& message) {
  return {hw::error_code::bad_request, "highwater", message + " (see highwater --help)"};
}

inline bool read_integer(std::string_view text, hw::maybe<std::uint64_t>& out) {
  const auto number = hw::parse_decimal(text);
  if (number && number->places() == 0) out = number->digits();
  return number && number->places() == 0;
}

inline bool read_keys(std::string_view text, std::vector<hw::key>& out) {
  auto keys = hw::parse_keys(text);
  if (keys) out = std::move(*keys);
  return bool(keys);
}

// Returns what the option takes, if `text` is not that.
inline const char* read_option(std::string_view name, const std::string& text, arguments& out) {
  const auto unless = [](bool accepted, const char* wanted) { return accepted ? nullptr : wanted; };
  if (name == "--top") return unless(read_integer(text, out.top), "a number of rows");
  if (name == "--at") return unless(read_integer(text, out.view.at), "a step's number");
  if (name == "--space") return unless(read_integer(text, out.view.space), "a space's number");
  if (name == "--tile") return unless(read_integer(text, out.view.tile), "a tile's number");
  if (name == "--by") return unless(read_keys(text, out.view.by), "keys such as source,shape");
  if (name == "--max-growth") {
    out.max_growth = hw::parse_growth_limit(text);
    return unless(out.max_growth.has_value(), "a limit such as 5% or 64MiB");
  }
  if (name == "--budget") {
    out.budget = hw::parse_budget(text);
    return unless(out.budget.has_value(), "a size with its unit, such as 16GiB");
  }
  if (name == "--frame") {
    out.view.frame = text == "innermost" ? hw::frame_choice::innermost : hw::frame_choice::user;
    return unless(text == "user" || text == "innermost", "user or innermost");
  }
  if (name == "--to") {
    out.target = text;
    return unless(text == "pprof" || text == "perfetto" || text == "folded" || text == "csv",
                  "pprof, perfetto, folded or csv");
  }
  (name == "--module" ? out.module_name : name == "--against" ? out.against : out.output) = text;
  return unless(!text.empty(), "a name");
}

inline bool takes_option(const command_form& form, std::string_view name) {
  return (" " + std::string(form.options)).find(" " + std::string(name) + " ") != std::string::npos;
}

inline std::optional<hw::problem> check_combination(const arguments& given, const std::vector<std::string>& options) {
  const auto* const form = std::find_if(std::begin(command_forms), std::end(command_forms),
                                        [&given](const command_form& other) { return other.name == given.command; });
  const std::string usage =
      "highwater " + given.command + (given.command.empty() ? "" : " ") + std::string(form->operands);
  if (given.command.empty() && given.operands.size() > 1)
    return usage_error("there is no command `" + given.operands.front() + "`");
  if (given.operands.size() != (form->operands == "PATH" ? 1U : 2U)) return usage_error("expected `" + usage + "`");
  for (const std::string& name : options) {
    if (!takes_option(*form, name)) return usage_error(("`" + usage).append("` does not take ").append(name));
    if (std::count(options.begin(), options.end(), name) > 1) return usage_error(name + " is given twice");
  }
  if (given.json && given.markdown) return usage_error("choose one of --json and --markdown");
  if (given.max_growth && !given.against) return usage_error("--max-growth needs --against OLD");
  if (given.command == "export" && !given.target)
    return usage_error("export needs --to pprof, perfetto, folded or csv");
  if (takes_option(*form, "-o") && !given.output) return usage_error(given.command + " needs -o FILE");
  const bool selects = std::any_of(options.begin(), options.end(), [](const std::string& name) {
    return name != "--module" && name != "-o" && name != "--to";
  });
  if (selects && (given.target == "csv" || given.target == "perfetto")) {
    return usage_error("--to " + *given.target + " writes the whole module, and takes no option that selects from it");
  }
  return std::nullopt;
}

inline hw::outcome<arguments> parse_arguments(const std::vector<std::string>& words) {
  arguments out;
  std::vector<std::string> options;
  bool only_operands = false;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto is_named = [&word](const command_form& form) { return form.name == *word; };
    if (only_operands || word->size() < 2 || word->front() != '-') {
      const bool is_command = !only_operands && out.command.empty() && out.operands.empty() &&
                              std::any_of(std::begin(command_forms), std::end(command_forms), is_named);
      (is_command ? out.command : out.operands.emplace_back()) = *word;
    } else if (*word == "--") {
      only_operands = true;
    } else if (*word == "--json" || *word == "--markdown") {
      (*word == "--json" ? out.json : out.markdown) = true;
      options.push_back(*word);
    } else {
      const std::size_t equals = word->find('=');
      const std::string name = options.emplace_back(word->substr(0, equals));
      const auto takes_it = [&name](const command_form& form) { return takes_option(form, name); };
      if (name == "--json" || name == "--markdown") return usage_error(name + " takes no value");
      if (std::none_of(std::begin(command_forms), std::end(command_forms), takes_it))
        return usage_error("there is no option " + name);
      if (equals == std::string::npos && word + 1 == words.end()) return usage_error(name + " needs a value");
      const std::string text = equals == std::string::npos ? *++word : word->substr(equals + 1);
      if (const char* wanted = read_option(name, text, out)) {
        return usage_error(
            std::string(name).append(" takes ").append(wanted).append(", not `").append(text).append("`"));
      }
    }
  }
  if (auto error = check_combination(out, options)) return *error;
  return out;
}

}  // namespace cli
