#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/log/grammar.h"
#include "formats/log/steps.h"
#include "formats/log/words.h"

namespace cleave {

/// Classifies a line of a text log, by that line alone, and finds its fields. One per thread.
class LogLineParser {
 public:
  enum class Line : std::uint8_t {
    kRecord,
    kContinuation,
    kBadTime,  ///< It looks like the start of a record, but has no usable timestamp.
    kBadLevel,
    kMisfit,  ///< A record of a JSON log, or no record in a log whose records have one line.
  };

  /// `grammar` must outlive it.
  explicit LogLineParser(const LogGrammar& grammar);

  /// Requires: `line` is not blank, and has no colours or line end.
  Line parse(std::string_view line);

  /// Parses `line`, and returns its timestamp as it was written, unless it continues a record.
  std::optional<Stamp> stamp_of(std::string_view line) {
    return parse(line) == Line::kContinuation ? std::nullopt : clock_.parse(written_time_);
  }

  /// Tells where in the log the next line starts, on which its year or date may depend.
  void move_to(std::uint64_t offset) { clock_.move_to(offset); }

  /// For each column the text in the record just parsed, or nothing. It lasts until the next call.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }

  /// The timestamp of the line just parsed as it was written, usable or not.
  [[nodiscard]] std::string_view written_time() const { return written_time_; }

  /// Whether that line fitted a header, rather than being read as a line of another layout.
  [[nodiscard]] bool fitted() const { return fitted_; }

 private:
  /// The column for a key in free text.
  struct KeyUse {
    std::string key;
    std::size_t column = SIZE_MAX;
    std::size_t rank = 0;
    std::string_view unit;
  };

  bool match(const LogHeader& header, std::size_t first_step, StepCursor& cursor);
  bool take(const LogHeader& header, std::size_t number, StepCursor& cursor);
  bool take_stamp(const LogStep& step, StepCursor& cursor);
  bool take_level(const LogHeader& header, const LogStep& step, StepCursor& cursor);
  bool take_priority(const LogStep& step, StepCursor& cursor);
  bool take_free(const LogHeader& header, std::size_t number, StepCursor& cursor);
  bool take_inner_message(const LogHeader& header, std::size_t number, StepCursor& cursor);
  bool store(const LogHeader& header, const LogStep& step, std::string_view value);
  void reset();

  Line finish(std::string_view body);
  Line take_pairs(std::string_view body);
  void store_pair(const log_words::Pair& pair, std::size_t column);
  void scan_pairs(std::string_view text, bool is_context);
  const KeyUse& use_of(std::string_view key);

  Line parse_unfitted(std::string_view line);
  Line parse_other_layout(std::string_view line, std::size_t stamp_at);
  bool fits_but_for_stamp(std::string_view line);

  const LogGrammar& grammar_;
  LogClock clock_;
  std::vector<std::string_view> cells_;
  std::vector<std::string> scratch_;  // For each column.
  std::size_t extra_column_ = 0;
  std::size_t duration_column_ = SIZE_MAX;
  std::array<KeyUse, 64> key_cache_;

  // Of the line at hand.
  std::string_view written_time_;
  std::size_t stamp_at_ = 0;
  std::size_t optional_steps_ = 0;  // How many fitted.
  bool has_unknown_level_ = false;
  bool fitted_ = false;
};

}  // namespace cleave
