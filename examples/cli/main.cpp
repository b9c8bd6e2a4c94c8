// The highwater command. It uses nothing but the library's public API.
#include <algorithm>
#include <string>
#include <vector>

#include "compare.hpp"
#include "help.hpp"
#include "inspect.hpp"
#include "report.hpp"

namespace cli {
namespace {

exit_status run(const arguments& given) {
  if (given.command == "diff") return run_diff(given);
  if (given.command == "check") return run_check(given);

  const bool needs_sources = given.command != "summary" && given.command != "records";
  const auto loaded = load(given.operands.front(), needs_sources ? depth::sources : depth::summary, given.module_name);
  if (!loaded) return unusable;
  if (given.output && is_among_inputs(*given.output, *loaded)) {
    return refuse({hw::error_code::bad_request, *given.output, "this is an input, and would be overwritten"});
  }
  if (given.command == "summary") return answer(given, status_of(*loaded), summaries_of(loaded->modules));
  if (given.command == "report") return write_report(given, *loaded);

  const auto largest = open_module(loaded->modules.front());
  if (!largest) return refuse(largest.error());
  const auto show = given.command == "peak"      ? show_peak
                    : given.command == "advise"  ? show_advice
                    : given.command == "value"   ? show_value
                    : given.command == "records" ? show_records
                    : given.command == "export"  ? export_module
                                                 : show_overview;
  return show(given, *loaded, **largest);
}

exit_status print(const std::string& text) {
  return deliver({}, fine, [&text](const hw::sink& out) { return out(text); });
}

exit_status run(const std::vector<std::string>& words) {
  const auto options_end = std::find(words.begin(), words.end(), "--");
  const auto has = [&](const char* word) { return std::find(words.begin(), options_end, word) != options_end; };
  if (has("--help") || has("-h")) return print(help_text);
  if (has("--version")) {
    return print("highwater " + std::to_string(HIGHWATER_VERSION_MAJOR) + "." +
                 std::to_string(HIGHWATER_VERSION_MINOR) + "." + std::to_string(HIGHWATER_VERSION_PATCH) + "\n");
  }
  const auto given = parse_arguments(words);
  return given ? run(*given) : refuse(given.error());
}

}  // namespace
}  // namespace cli

int main(int count, char** words) {
  cli::prepare_process();
  return cli::run(std::vector<std::string>(words + std::min(count, 1), words + count));
}
