// `--regex`: a line is a record if all of it matches, and the pattern's groups are its fields.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "read/lines.h"
#include "read/regex_program.h"
#include "sniff/names.h"

namespace cleave {
namespace {

constexpr std::size_t kMostPatternBytes = 32 << 10;
constexpr int kMostGroups = 1000;

struct LinePattern {
  explicit LinePattern(std::string pattern) : source(std::move(pattern)) {
    if (source.size() > kMostPatternBytes) {
      refuse(fmt::format("is longer than {}", counted(kMostPatternBytes, "byte")));
    }
    const RE2 regex(source, RE2::Quiet);
    if (!regex.ok()) refuse(fmt::format("is not valid for RE2: {}", visible(regex.error(), 200)));
    group_count = regex.NumberOfCapturingGroups();
    if (group_count == 0) refuse("has no groups; write each column as (?P<name>...)");
    if (group_count > kMostGroups) refuse(fmt::format("has more than {} groups", kMostGroups));
    for (const auto& [number, name] : regex.CapturingGroupNames()) {
      groups.push_back(number - 1);
      names.push_back(name);
    }
    for (int group = 0; names.empty() && group < group_count; ++group) groups.push_back(group);
    program = compile_regex_program(source);
  }

  [[noreturn]] static void refuse(const std::string& fault) {
    throw Error(ErrorKind::kUsage, "the pattern of --regex " + fault);
  }

  std::string source;
  int group_count = 0;
  std::vector<std::size_t> groups;  ///< For each column, from 0.
  std::vector<std::string> names;   ///< Empty if no group has one.
  std::optional<RegexProgram> program;
};

class RegexCutter final : public LineCutter {
 public:
  explicit RegexCutter(std::shared_ptr<const LinePattern> pattern)
      : pattern_(std::move(pattern)), slots_(2 * static_cast<std::size_t>(pattern_->group_count)) {}

  Outcome cut(std::string_view line, std::span<std::uint32_t> bounds) override {
    const bool takes_all_groups = bounds.size() == slots_.size();
    if (!match(line, takes_all_groups ? bounds : slots_)) return Outcome::kMisfit;
    for (std::size_t column = 0; !takes_all_groups && column < pattern_->groups.size(); ++column) {
      std::copy_n(&slots_[2 * pattern_->groups[column]], 2, &bounds[2 * column]);
    }
    return Outcome::kCut;
  }

  [[nodiscard]] Flaw explain(std::string_view /*line*/) const override {
    return {.reason = "the line does not match --regex",
            .advice = "The pattern must match the whole line; --skip leaves out lines at the top."};
  }

 private:
  bool match(std::string_view line, std::span<std::uint32_t> slots) {
    if (pattern_->program) {
      const auto outcome = backtracker_.match(*pattern_->program, line, slots);
      if (outcome != RegexBacktracker::Outcome::kGaveUp) {
        return outcome == RegexBacktracker::Outcome::kMatch;
      }
    }
    // Threads that shared one RE2 would contend for its locks.
    if (!regex_) regex_.emplace(pattern_->source, RE2::Quiet);
    found_.resize(1 + slots.size() / 2);
    if (!regex_->Match(line, 0, line.size(), RE2::ANCHOR_BOTH, found_.data(),
                       static_cast<int>(found_.size()))) {
      return false;
    }
    for (std::size_t group = 0; group + 1 < found_.size(); ++group) {
      const std::string_view text = found_[group + 1];
      slots[2 * group] = text.empty() ? 0 : static_cast<std::uint32_t>(text.data() - line.data());
      slots[2 * group + 1] = slots[2 * group] + static_cast<std::uint32_t>(text.size());
    }
    return true;
  }

  std::shared_ptr<const LinePattern> pattern_;
  RegexBacktracker backtracker_;
  std::optional<RE2> regex_;
  std::vector<std::uint32_t> slots_;
  std::vector<std::string_view> found_;
};

/// The text of each column in `line`, or nothing if it does not match.
std::vector<std::string> match_columns(const std::shared_ptr<const LinePattern>& pattern,
                                       const std::string& line) {
  std::vector<std::uint32_t> bounds(2 * pattern->groups.size());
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
  } else if (pattern->names.size() > 1 && !lines.empty() && is_utf8(lines.back().text) &&
             std::ranges::equal(match_columns(pattern, lines.back().text), pattern->names,
                                equals_ignoring_case)) {
    take_header_lines(layout, lines, 1);
    layout.assumptions.emplace_back("a header");
  }
  std::vector<std::vector<std::string>> name_rows;
  for (const std::string& header : layout.header_records) {
    name_rows.push_back(match_columns(pattern, header));
  }
  if (!pattern->names.empty()) name_rows = {pattern->names};
  layout.names = sniffing::name_columns(name_rows, pattern->groups.size());
  return layout;
}

}  // namespace

InputFormat regex_format(const Options& options) {
  const auto pattern = std::make_shared<const LinePattern>(options.regex);
  return {.find_layout = std::bind_front(find_regex_layout, pattern),
          .open = [pattern](const FrontEndSetup& setup) {
            return make_line_front_end(
                setup,
                {.columns = pattern->groups.size(),
                 .new_cutter = [pattern] { return std::make_unique<RegexCutter>(pattern); },
                 .keeps_blank_lines = setup.options.keep_empty_rows,
                 // `\C` matches one byte.
                 .cuts_between_characters = pattern->source.find("\\C") == std::string::npos});
          }};
}

}  // namespace cleave
