#include "read/regex_program.h"

#include <gtest/gtest.h>
#include <re2/re2.h>

#include <random>

namespace cleave {
namespace {

using Outcome = RegexBacktracker::Outcome;

std::string pick(std::mt19937& random, const std::vector<std::string>& choices) {
  return choices[random() % choices.size()];
}

std::string random_pattern(std::mt19937& random, int depth) {
  static const std::vector<std::string> kAtoms{
      "a",   "b",   " ",    "é",      "1",           ".",    ".",       "\\d",    "\\S",
      "\\w", "\\.", "[ab]", "[^ ]",   "[^]a]",       "[éa]", "\\pL",    "\\x61",  "^",
      "$",   "{",   "\\b",  "[\\]1]", "[[:alpha:]]", "\\W",  "\\x{e9}", "[^\\d.]"};
  static const std::vector<std::string> kRepeats{"",   "",   "",    "*",     "+",      "?",    "*?",
                                                 "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}", "*"};
  std::string pattern;
  for (std::size_t parts = 1 + random() % 3; parts > 0; --parts) {
    if (depth > 0 && random() % 2 == 0) {
      pattern += pick(random, {"(", "(", "(?:"}) + random_pattern(random, depth - 1) + ")";
      if (random() % 2 == 0) pattern += pick(random, kRepeats);
    } else {
      pattern += pick(random, kAtoms) + pick(random, kRepeats);
    }
    if (random() % 8 == 0) pattern += '|';
  }
  return pattern;
}

TEST(RegexProgram, FindsTheGroupsThatRe2Finds) {
  const std::vector<std::string> characters{"a", "a", "b", " ", "1", "é", "林", ".", "A", "\n"};
  std::mt19937 random(3);
  RegexBacktracker backtracker;
  int matches = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string pattern =
        pick(random, {"", "", "", "(?i)", "(?s)"}) + random_pattern(random, 2);
    const RE2 reference(pattern, RE2::Quiet);
    const auto program = reference.ok() ? compile_regex_program(pattern) : std::nullopt;
    if (!program) continue;
    const int count = reference.NumberOfCapturingGroups();
    std::vector<std::string_view> groups(count + 1);
    std::vector<std::uint32_t> slots(2 * count);
    for (int attempt = 0; attempt < 60; ++attempt) {
      std::string line;
      for (std::size_t size = random() % 7; size > 0; --size) line += pick(random, characters);
      const Outcome outcome = backtracker.match(*program, line, slots);
      if (outcome == Outcome::kGaveUp) continue;
      const bool expected =
          reference.Match(line, 0, line.size(), RE2::ANCHOR_BOTH, groups.data(), count + 1);
      ASSERT_EQ(outcome == Outcome::kMatch, expected) << pattern << " on '" << line << "'";
      matches += expected ? 1 : 0;
      for (int group = 0; expected && group < count; ++group) {
        const std::string_view found = groups[group + 1];
        const auto begin = found.data() ? found.data() - line.data() : RegexBacktracker::kUnset;
        ASSERT_EQ(slots[2 * group], begin) << pattern << " on '" << line << "'";
        ASSERT_EQ(slots[2 * group + 1], begin + found.size()) << pattern << " on '" << line << "'";
      }
    }
  }
  EXPECT_GT(matches, 5000);
}

TEST(RegexProgram, GivesUpRatherThanTakeExponentialTime) {
  const auto program = compile_regex_program("(a+)+b");
  ASSERT_TRUE(program);
  std::vector<std::uint32_t> slots(2);
  EXPECT_EQ(RegexBacktracker().match(*program, std::string(200, 'a'), slots), Outcome::kGaveUp);
  EXPECT_EQ(RegexBacktracker().match(*program, std::string(200, 'a') + 'b', slots),
            Outcome::kMatch);
}

}  // namespace
}  // namespace cleave
