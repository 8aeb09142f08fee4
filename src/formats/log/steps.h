#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "formats/log/grammar.h"

namespace cleave {

/// A position in a log line. Each `take` advances it, or fails and leaves it unchanged.
struct StepCursor {
  std::string_view line;
  std::size_t at = 0;
  bool is_exact = false;

  [[nodiscard]] std::string_view rest() const { return {line.data() + at, line.size() - at}; }
  [[nodiscard]] bool at_end() const { return at == line.size(); }

  void skip_spaces(std::size_t most = SIZE_MAX) {
    for (; most > 0 && at < line.size() && line[at] == ' '; --most) ++at;
  }

  /// Takes the text around a field. Unless `is_exact`, any spaces may stand around its marks, and
  /// a last space stands for at least one, or for the end of the line.
  bool take_marks(std::string_view marks) {
    std::size_t next = at;
    const auto pass_spaces = [&] {
      while (!is_exact && next < line.size() && line[next] == ' ') ++next;
    };
    for (const char mark : marks) {
      if (mark == ' ' && (!is_exact || next == line.size())) continue;
      pass_spaces();
      if (next == line.size() || line[next++] != mark) return false;
    }
    if (marks.empty()) return true;
    if (!is_exact && marks.back() == ' ' && next < line.size() && line[next] != ' ') return false;
    pass_spaces();
    at = next;
    return true;
  }

  /// Takes `after`, and before it the spaces that fill up a value that began at `start`.
  bool take_after(const LogStep& step, std::size_t start) {
    const std::size_t end = at;
    const auto width = static_cast<std::size_t>(-step.width);
    if (step.width < 0 && is_exact && at - start < width) skip_spaces(width - (at - start));
    if (take_marks(step.after)) return true;
    at = end;
    return false;
  }

  /// Takes the value and the `after` of a `kWord`, `kFree` or `kEnclosed` step, and returns the
  /// value. It ends at the offset `least` or later.
  std::optional<std::string_view> take_field(const LogStep& step, std::size_t least = 0);

  struct Tag {
    std::string_view name;
    std::string_view number;
  };
  std::optional<Tag> take_tag();  ///< Syslog's `cron[7]: `.
};

}  // namespace cleave
