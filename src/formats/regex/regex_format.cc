#include "formats/regex/regex_format.h"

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

class RegexFormat final : public Format {
 public:
  explicit RegexFormat(const std::string& regex)
      : Format({.name = "regex", .needs_options = true, .is_positional = true}),
        pattern_(std::make_shared<const LinePattern>(regex)) {}

  [[nodiscard]] std::vector<std::string> fields_of(std::string_view line,
                                                   const Layout& /*layout*/) const override {
    std::vector<std::uint32_t> bounds(2 * pattern_->columns());
    std::vector<std::string> cells;
    if (!is_utf8(line) || RegexCutter(pattern_).cut(line, bounds) == LineCutter::Outcome::kMisfit)
      return cells;
    for (std::size_t at = 0; at < bounds.size(); at += 2) {
      const std::size_t size = bounds[at + 1] - bounds[at];
      cells.emplace_back(size == 0 ? "" : line.substr(bounds[at], size));
    }
    return cells;
  }

  Layout find_layout(Text& text, std::uint64_t end, const Options& options) const override {
    Layout layout = start_line_layout(text, end, options);
    const std::uint64_t rows = options.in.header_rows.value_or(1);
    const auto lines = sample_lines(text, layout.data_start, end, layout.dialect, options,
                                    std::max<std::uint64_t>(rows, 1));
    if (options.in.header_rows) {
      take_header_lines(layout, lines, rows);
    } else if (pattern_->names().size() > 1 && !lines.empty() &&
               std::ranges::equal(fields_of(lines.back().text, layout), pattern_->names(),
                                  equals_ignoring_case)) {
      take_header_lines(layout, lines, 1);
      layout.assumptions.emplace_back("a header");
    }
    std::vector<std::vector<std::string>> name_rows;
    for (const std::string& header : layout.header_records) {
      name_rows.push_back(fields_of(header, layout));
    }
    if (!pattern_->names().empty()) name_rows = {pattern_->names()};
    layout.names = sniffing::name_columns(name_rows, pattern_->columns());
    return layout;
  }

  [[nodiscard]] std::unique_ptr<FrontEnd> open(const FrontEndSetup& setup) const override {
    return make_line_front_end(
        setup,
        {.columns = pattern_->columns(),
         .new_cutter = [pattern = pattern_] { return std::make_unique<RegexCutter>(pattern); },
         .keeps_blank_lines = setup.options.keep_empty_rows});
  }

 private:
  std::shared_ptr<const LinePattern> pattern_;
};

}  // namespace

Candidate regex_format(const Options& options) {
  if (options.regex.empty() || !allows_line_format(options)) return {};
  refuse_options(options, "--regex", "widths delimiter pad");
  return {std::make_shared<RegexFormat>(options.regex), true};
}

}  // namespace cleave
