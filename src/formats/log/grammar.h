#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/log/clock.h"
#include "formats/log/fields.h"

namespace cleave {

/// One part of a record's first line, with the text around it.
struct LogStep {
  enum class Kind : std::uint8_t {
    kStamp,
    kLevel,
    kPriority,  ///< Syslog's number, which holds the level. `column` gets the facility.
    kTag,       ///< `cron[7]:`. `column` gets the number.
    kWord,      ///< Ends at a space at the latest.
    kFree,      ///< Ends where `after` and then any timestamp or level fit.
    kEnclosed,  ///< Ends at the mark that `after` starts with. Brackets nest; quotes are escaped.
    kElements,  ///< Syslog's structured data: `[a][b]`, or `-`.
    kMessage,   ///< A message that other steps follow. Otherwise it is what the steps leave.
  };
  /// What a field must be, or what becomes of it.
  enum class Value : std::uint8_t {
    kText,
    kDigits,
    kId,
    kContext,  ///< May hold a trace id, and `key=value` for other columns.
    kSeconds,  ///< Becomes milliseconds.
    kRequest,  ///< Is the message. `column` and the next two get method, path and protocol.
  };

  Kind kind = Kind::kWord;
  Value value = Value::kText;
  std::string before;
  std::string after;
  std::string key;  ///< Such as `pid=`, which is not part of the value.
  std::size_t column = 0;
  bool is_optional = false;
  int width = 0;  ///< Spaces fill it up to this: in front, or behind if it is negative.
};

/// One way in which the first line of a record starts.
struct LogHeader {
  std::vector<LogStep> steps;
  bool is_exact = false;       ///< Spaces count, and `-` is a value.
  bool takes_letters = false;  ///< Levels such as `I` and `E`.
  bool takes_any_level = false;

  [[nodiscard]] bool has(LogStep::Kind kind) const;
};

/// A key of logfmt, and where its values go.
struct LogKey {
  std::string key;
  std::size_t column = 0;
};

/// How one text log is written: found from a sample, or given by `--layout`.
struct LogGrammar {
  enum class Body : std::uint8_t {
    kMessage,
    kPairs,        ///< logfmt
    kNothing,      ///< An access log, in which no line continues another.
    kLevelOnNext,  ///< java.util.logging: the logger, and below it `LEVEL: message`.
  };

  std::vector<std::string> names{kLogColumns.begin(), kLogColumns.end()};
  std::vector<LogHeader> headers;  ///< The usual one first.
  Body body = Body::kMessage;
  ClockRules clock;
  std::vector<LogKey> keys;
  /// What a record is bad without.
  bool needs_time = false;
  bool needs_level = false;
  bool needs_message = true;
  bool has_colon_pairs = false;  ///< Messages have such as `traceId: 4bf9`.
  bool has_open_dates = false;   ///< The sample does not tell day from month.
  bool has_zones = false;        ///< Some of its timestamps have one.
  std::string usual_start;       ///< Of a first line, with each digit a zero.
  /// For a file that has grown: the first line of the last record that was read before.
  std::string earlier_line;

  /// The place of a column, which is added if it is new.
  std::size_t column(std::string_view name);
  /// Adds a column called `name`, or else `name_2` or the like.
  std::size_t new_column(std::string_view name);
};

/// Holds what a line has beyond the fields that the sample showed.
inline constexpr std::string_view kExtraColumn = "extra";

/// In a container runtime's log: `F`, or `P` for a line that goes on in the next record.
inline constexpr std::string_view kPartColumn = "part";

/// For the summary: `a log with the fields 'timestamp level message'`.
std::string describe_grammar(const LogGrammar& grammar);

std::string pack_grammar(LogGrammar grammar);
LogGrammar unpack_grammar(std::string_view bytes);

/// The grammar of a log4j or Logback pattern. Throws a usage error.
LogGrammar grammar_of_pattern(std::string_view pattern, const ClockRules& clock);

/// The grammar that a log's first lines show. They have no colours or line ends.
LogGrammar infer_grammar(std::span<const std::string_view> lines, const ClockRules& clock);

}  // namespace cleave
