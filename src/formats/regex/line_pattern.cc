#include "formats/regex/line_pattern.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "core/error.h"
#include "core/pcre2_api.h"
#include "core/strings.h"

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

}  // namespace

struct LinePattern::Code {
  PcreOwner<pcre2_code> code;
};

LinePattern::LinePattern(std::string source)
    : source_(std::move(source)), code_(std::make_unique<Code>(compile_pattern(source_))) {
  const auto count = pattern_fact<std::uint32_t>(code_->code.get(), PCRE2_INFO_CAPTURECOUNT);
  if (count == 0) refuse_pattern("has no groups; write each column as (?P<name>...)");
  if (count > kMostGroups) refuse_pattern(fmt::format("has more than {} groups", kMostGroups));
  for (const auto& [number, name] : named_groups(code_->code.get())) {
    groups_.push_back(number);
    names_.push_back(name);
  }
  for (std::size_t group = 1; names_.empty() && group <= count; ++group) groups_.push_back(group);
}

LinePattern::~LinePattern() = default;

struct LineMatcher::State {
  PcreOwner<pcre2_match_data> found;
  PcreOwner<pcre2_match_context> limits{pcre2_match_context_create(nullptr),
                                        pcre2_match_context_free};
  std::optional<RE2> linear;
};

LineMatcher::LineMatcher(std::shared_ptr<const LinePattern> pattern)
    : pattern_(std::move(pattern)),
      state_(std::make_unique<State>(PcreOwner<pcre2_match_data>(
          pcre2_match_data_create_from_pattern(pattern_->code_->code.get(), nullptr),
          pcre2_match_data_free))) {}

LineMatcher::~LineMatcher() = default;

LineMatcher::Result LineMatcher::match(std::string_view line, std::span<std::uint32_t> bounds) {
  const std::uint64_t steps =
      std::min<std::uint64_t>(kStepsPerByte * (line.size() + 100), UINT32_MAX);
  pcre2_set_match_limit(state_->limits.get(), static_cast<std::uint32_t>(steps));
  const int outcome =
      pcre2_match(pattern_->code_->code.get(), reinterpret_cast<PCRE2_SPTR>(line.data()),
                  line.size(), 0, PCRE2_NO_UTF_CHECK, state_->found.get(), state_->limits.get());
  if (outcome == PCRE2_ERROR_NOMATCH) return Result::kNoMatch;
  if (outcome < 0) return match_without_backtracking(line, bounds);
  const std::size_t* found = pcre2_get_ovector_pointer(state_->found.get());
  auto bound = bounds.begin();
  for (const std::size_t group : pattern_->groups_) {
    *bound++ = static_cast<std::uint32_t>(found[2 * group]);
    *bound++ = static_cast<std::uint32_t>(found[2 * group + 1]);
  }
  return Result::kMatch;
}

// RE2 is several times slower on usual lines, but never worse than linear.
LineMatcher::Result LineMatcher::match_without_backtracking(std::string_view line,
                                                            std::span<std::uint32_t> bounds) {
  const RE2& regex =
      state_->linear ? *state_->linear : state_->linear.emplace(pattern_->source_, RE2::Quiet);
  if (!regex.ok()) return Result::kTooCostly;
  std::vector<std::string_view> found(pattern_->groups_.back() + 1);
  if (!regex.Match(line, 0, line.size(), RE2::ANCHOR_BOTH, found.data(),
                   static_cast<int>(found.size()))) {
    return Result::kNoMatch;
  }
  auto bound = bounds.begin();
  for (const std::size_t group : pattern_->groups_) {
    const auto begin = found[group].empty() ? 0 : found[group].data() - line.data();
    *bound++ = static_cast<std::uint32_t>(begin);
    *bound++ = static_cast<std::uint32_t>(begin + found[group].size());
  }
  return Result::kMatch;
}

}  // namespace cleave
