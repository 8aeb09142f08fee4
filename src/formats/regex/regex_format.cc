#include "formats/regex/regex_format.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/pcre2_api.h"
#include "core/strings.h"
#include "formats/lines.h"
#include "formats/names.h"

namespace cleave {
namespace {

constexpr std::size_t kMostPatternBytes = 32 << 10;
constexpr std::uint32_t kMostGroups = 1000;
// A line gets this many backtracking steps for each of its bytes, and for a hundred more.
constexpr std::uint64_t kStepsPerByte = 16;

[[noreturn]] void refuse_pattern(const std::string& fault) {
  throw Error(ErrorKind::kUsage, "the pattern of --regex " + fault);
}

template <typename Fact>
Fact pattern_fact(const pcre2_code* code, std::uint32_t which) {
  Fact fact{};
  pcre2_pattern_info(code, which, static_cast<void*>(&fact));
  return fact;
}

PcreOwner<pcre2_code> compile_pattern(const std::string& source) {
  if (source.size() > kMostPatternBytes) {
    refuse_pattern(fmt::format("is longer than {}", counted(kMostPatternBytes, "byte")));
  }
  int fault = 0;
  std::size_t offset = 0;
  PcreOwner<pcre2_code> code(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                    PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_NEVER_BACKSLASH_C,
                    &fault, &offset, nullptr),
      pcre2_code_free);
  if (!code) {
    refuse_pattern(fmt::format("is not valid at offset {}: {}", offset, pcre2_message(fault)));
  }
  pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
  return code;
}

/// Each entry of PCRE2's table is a group's number, in two bytes, and its name.
std::map<std::size_t, std::string> named_groups(const pcre2_code* code) {
  std::map<std::size_t, std::string> groups;
  const auto* entry = pattern_fact<PCRE2_SPTR>(code, PCRE2_INFO_NAMETABLE);
  for (auto left = pattern_fact<std::uint32_t>(code, PCRE2_INFO_NAMECOUNT); left > 0; --left) {
    groups.emplace(entry[0] << 8 | entry[1], reinterpret_cast<const char*>(entry + 2));
    entry += pattern_fact<std::uint32_t>(code, PCRE2_INFO_NAMEENTRYSIZE);
  }
  return groups;
}

/// A regular expression that whole lines must match, compiled to machine code. Threads share one.
struct LinePattern {
  explicit LinePattern(const std::string& text) : source(text), code(compile_pattern(text)) {
    const auto count = pattern_fact<std::uint32_t>(code.get(), PCRE2_INFO_CAPTURECOUNT);
    if (count == 0) refuse_pattern("has no groups; write each column as (?P<name>...)");
    if (count > kMostGroups) refuse_pattern(fmt::format("has more than {} groups", kMostGroups));
    for (const auto& [number, name] : named_groups(code.get())) {
      groups.push_back(number);
      names.push_back(name);
    }
    for (std::size_t group = 1; names.empty() && group <= count; ++group) groups.push_back(group);
  }

  std::string source;
  PcreOwner<pcre2_code> code;
  std::vector<std::size_t> groups;  ///< The columns: the named groups, or all if none has a name.
  std::vector<std::string> names;
};

/// Matches lines with a pattern, each in time linear in its length.
class RegexCutter final : public LineCutter {
 public:
  explicit RegexCutter(std::shared_ptr<const LinePattern> pattern) : pattern_(std::move(pattern)) {}

  Outcome cut(std::string_view line, std::span<std::uint32_t> bounds) override {
    const std::uint64_t steps =
        std::min<std::uint64_t>(kStepsPerByte * (line.size() + 100), UINT32_MAX);
    pcre2_set_match_limit(limits_.get(), static_cast<std::uint32_t>(steps));
    const int outcome =
        pcre2_match(pattern_->code.get(), reinterpret_cast<PCRE2_SPTR>(line.data()), line.size(), 0,
                    PCRE2_NO_UTF_CHECK, found_.get(), limits_.get());
    is_too_costly_ = false;
    if (outcome == PCRE2_ERROR_NOMATCH) return Outcome::kMisfit;
    if (outcome < 0) return cut_without_backtracking(line, bounds);
    const std::size_t* found = pcre2_get_ovector_pointer(found_.get());
    auto bound = bounds.begin();
    for (const std::size_t group : pattern_->groups) {
      *bound++ = static_cast<std::uint32_t>(found[2 * group]);
      *bound++ = static_cast<std::uint32_t>(found[2 * group + 1]);
    }
    return Outcome::kCut;
  }

  [[nodiscard]] Flaw explain(std::string_view /*line*/) const override {
    if (is_too_costly_) {
      return {.reason = "matching the line with --regex takes too much backtracking",
              .advice =
                  "Narrow each .* to what it can hold, or do without lookaround and "
                  "backreferences."};
    }
    return {.reason = "the line does not match --regex",
            .advice = "The pattern must match the whole line; --skip leaves out lines at the top."};
  }

 private:
  // RE2 is several times slower on usual lines, but never worse than linear.
  Outcome cut_without_backtracking(std::string_view line, std::span<std::uint32_t> bounds) {
    const RE2& regex = linear_ ? *linear_ : linear_.emplace(pattern_->source, RE2::Quiet);
    is_too_costly_ = !regex.ok();
    if (is_too_costly_) return Outcome::kMisfit;
    std::vector<std::string_view> found(pattern_->groups.back() + 1);
    if (!regex.Match(line, 0, line.size(), RE2::ANCHOR_BOTH, found.data(),
                     static_cast<int>(found.size()))) {
      return Outcome::kMisfit;
    }
    auto bound = bounds.begin();
    for (const std::size_t group : pattern_->groups) {
      const auto begin = found[group].empty() ? 0 : found[group].data() - line.data();
      *bound++ = static_cast<std::uint32_t>(begin);
      *bound++ = static_cast<std::uint32_t>(begin + found[group].size());
    }
    return Outcome::kCut;
  }

  std::shared_ptr<const LinePattern> pattern_;
  PcreOwner<pcre2_match_data> found_{
      pcre2_match_data_create_from_pattern(pattern_->code.get(), nullptr), pcre2_match_data_free};
  PcreOwner<pcre2_match_context> limits_{pcre2_match_context_create(nullptr),
                                         pcre2_match_context_free};
  std::optional<RE2> linear_;
  bool is_too_costly_ = false;  // PCRE2 gave up on the last line, and RE2 lacks the syntax.
};

class RegexFormat final : public Format {
 public:
  explicit RegexFormat(const std::string& regex)
      : Format({.name = "regex", .needs_options = true, .is_positional = true}),
        pattern_(std::make_shared<const LinePattern>(regex)) {}

  [[nodiscard]] std::vector<std::string> fields_of(std::string_view line,
                                                   const Layout& /*layout*/) const override {
    std::vector<std::uint32_t> bounds(2 * pattern_->groups.size());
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
    } else if (pattern_->names.size() > 1 && !lines.empty() &&
               std::ranges::equal(fields_of(lines.back().text, layout), pattern_->names,
                                  equals_ignoring_case)) {
      take_header_lines(layout, lines, 1);
      layout.assumptions.emplace_back("a header");
    }
    std::vector<std::vector<std::string>> name_rows;
    for (const std::string& header : layout.header_records) {
      name_rows.push_back(fields_of(header, layout));
    }
    if (!pattern_->names.empty()) name_rows = {pattern_->names};
    layout.names = sniffing::name_columns(name_rows, pattern_->groups.size());
    return layout;
  }

  [[nodiscard]] std::unique_ptr<FrontEnd> open(const FrontEndSetup& setup) const override {
    return make_line_front_end(
        setup,
        {.columns = pattern_->groups.size(),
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
