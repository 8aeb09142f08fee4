// `--regex`: a line is a record if all of it matches, and the pattern's groups are its fields.
#include <algorithm>

#include "core/strings.h"
#include "formats/lines.h"
#include "formats/names.h"
#include "formats/regex/line_pattern.h"

namespace cleave {
namespace {

class RegexCutter final : public LineCutter {
 public:
  explicit RegexCutter(std::shared_ptr<const LinePattern> pattern) : matcher_(std::move(pattern)) {}

  Outcome cut(std::string_view line, std::span<std::uint32_t> bounds) override {
    last_ = matcher_.match(line, bounds);
    return last_ == LineMatcher::Result::kMatch ? Outcome::kCut : Outcome::kMisfit;
  }

  [[nodiscard]] Flaw explain(std::string_view /*line*/) const override {
    if (last_ == LineMatcher::Result::kTooCostly) {
      return {.reason = "matching the line with --regex takes too much backtracking",
              .advice =
                  "Narrow each .* to what it can hold, or do without lookaround and "
                  "backreferences."};
    }
    return {.reason = "the line does not match --regex",
            .advice = "The pattern must match the whole line; --skip leaves out lines at the top."};
  }

 private:
  LineMatcher matcher_;
  LineMatcher::Result last_ = LineMatcher::Result::kMatch;
};

/// The text of each column in `line`, or nothing if it does not match.
std::vector<std::string> match_columns(const std::shared_ptr<const LinePattern>& pattern,
                                       const std::string& line) {
  std::vector<std::uint32_t> bounds(2 * pattern->columns());
  std::vector<std::string> cells;
  if (RegexCutter(pattern).cut(line, bounds) == LineCutter::Outcome::kMisfit) return cells;
  for (std::size_t at = 0; at < bounds.size(); at += 2) {
    const std::size_t size = bounds[at + 1] - bounds[at];
    cells.push_back(size == 0 ? "" : line.substr(bounds[at], size));
  }
  return cells;
}

Layout find_regex_layout(const std::shared_ptr<const LinePattern>& pattern, Text& text,
                         std::uint64_t end, const Options& options) {
  Layout layout = start_line_layout(text, end, options);
  const std::uint64_t rows = options.in.header_rows.value_or(1);
  const auto lines = sample_lines(text, layout.data_start, end, layout.dialect, options,
                                  std::max<std::uint64_t>(rows, 1));
  if (options.in.header_rows) {
    take_header_lines(layout, lines, rows);
  } else if (pattern->names().size() > 1 && !lines.empty() && is_utf8(lines.back().text) &&
             std::ranges::equal(match_columns(pattern, lines.back().text), pattern->names(),
                                equals_ignoring_case)) {
    take_header_lines(layout, lines, 1);
    layout.assumptions.emplace_back("a header");
  }
  std::vector<std::vector<std::string>> name_rows;
  for (const std::string& header : layout.header_records) {
    name_rows.push_back(match_columns(pattern, header));
  }
  if (!pattern->names().empty()) name_rows = {pattern->names()};
  layout.names = sniffing::name_columns(name_rows, pattern->columns());
  return layout;
}

}  // namespace

InputFormat regex_format(const Options& options) {
  const auto pattern = std::make_shared<const LinePattern>(options.regex);
  return {.find_layout = std::bind_front(find_regex_layout, pattern),
          .open = [pattern](const FrontEndSetup& setup) {
            return make_line_front_end(
                setup, {.columns = pattern->columns(),
                        .new_cutter = [pattern] { return std::make_unique<RegexCutter>(pattern); },
                        .keeps_blank_lines = setup.options.keep_empty_rows});
          }};
}

}  // namespace cleave
