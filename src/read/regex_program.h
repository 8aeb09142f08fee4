#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

/// The characters that one atom of a pattern accepts, by their first byte.
struct CharacterSet {
  std::array<bool, 256> has{};
  int only_stop = -1;  ///< The byte that it lacks, if there is just one.
};

struct RegexStep {
  enum Kind : std::uint8_t {
    kLiteral,  ///< `text`
    kRun,      ///< `least` to `most` characters of set `index`
    kSave,     ///< Notes the position in capture slot `index`.
    kBranch,   ///< Tries the next step, and failing that the one `jump` on; `lazy` reverses this.
    kJump,
    kStart,
    kEnd,
    kWordEdge,
    kAccept,
  };
  static constexpr std::uint32_t kUnbounded = UINT32_MAX;

  Kind kind = kAccept;
  bool lazy = false;
  bool final = false;  ///< Of a run: no shorter one could be followed by the rest of the pattern.
  int follower = -1;   ///< Of a run: the byte that must come after it, if that is known.
  std::int32_t jump = 0;
  std::uint32_t index = 0;
  std::uint32_t least = 0;
  std::uint32_t most = 0;
  std::string text;
};

/// A pattern as steps for a backtracking matcher. RE2 is the specification, but it finds groups
/// byte by byte through a general automaton; this takes whole runs and literals at a time.
struct RegexProgram {
  std::vector<RegexStep> steps;
  std::vector<CharacterSet> sets;
  bool ascii_only = false;  ///< A set holds only some of the other characters.
};

/// Nothing if `pattern`, which RE2 has accepted, has rare parts, such as flags after its start.
std::optional<RegexProgram> compile_regex_program(std::string_view pattern);

/// Runs a program, on one thread.
class RegexBacktracker {
 public:
  enum class Outcome : std::uint8_t { kMatch, kNoMatch, kGaveUp };
  static constexpr std::uint32_t kUnset = UINT32_MAX;

  /// Matches all of `line`, which is valid UTF-8, and puts where group `n` starts and ends in
  /// `slots[2n]` and `slots[2n + 1]`. Gives up rather than take more than linear time.
  Outcome match(const RegexProgram& program, std::string_view line, std::span<std::uint32_t> slots);

 private:
  /// A choice to come back to. For a kSave, `at` is what its slot held before.
  struct Choice {
    const RegexStep* step;
    std::uint32_t at;
    std::uint32_t limit;  ///< Of a run: its shortest end, or if lazy how many more it may take.
  };

  class Attempt;
  std::array<Choice, 1024> choices_{};
};

}  // namespace cleave
