#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/dialect.h"
#include "core/summary.h"

namespace cleave {

/// How a file's records are written. Fields are delimited, or cut as the options say.
enum class Syntax : std::uint8_t { kFields, kJson, kJsonLog, kTextLog };

/// What some text shows of whether a backslash inside quotes is an escape, as Spark writes it.
enum class EscapeSign : std::uint8_t {
  kMoot,      ///< An option says, or the dialect leaves no room for it.
  kNone,      ///< Both readings give the same values.
  kDoubtful,  ///< They give different values, and both are possible.
  kUnlikely,  ///< The writer's habits are not Spark's, so only a proof counts.
  kFor,
  kAgainst,
};

constexpr bool is_open(EscapeSign sign) {
  return sign == EscapeSign::kNone || sign == EscapeSign::kDoubtful ||
         sign == EscapeSign::kUnlikely;
}

/// Where one file's records lie and how they are spelled.
struct Layout {
  Dialect dialect;
  /// Distinct and not empty, one for each column. There are none if the file is empty. Without a
  /// header they are `column_N`.
  std::vector<std::string> names;
  bool has_header = false;
  /// The text of each header row, without its record end. A later record that equals one is a
  /// repeated header.
  std::vector<std::string> header_records;
  /// Records may end with one more delimiter, with nothing after it.
  bool trailing_delimiter = false;
  std::uint64_t data_start = 0;  ///< The offset in the text of the first line after the header.
  Counts skipped;                ///< The lines before `data_start`, other than the header.
  std::vector<std::string> assumptions;  ///< What was guessed, not given: see `Summary`.
  std::vector<std::string> notes;
  Syntax syntax = Syntax::kFields;
  std::string detail;  ///< What else the front end of that syntax needs, in a form of its own.
  EscapeSign escape_sign = EscapeSign::kMoot;  ///< While it is open, the dialect has no escape.
  bool keeps_null_rows = false;  ///< It seems to be Spark's, so a record of delimiters is a row.
  /// Spark was found to have written null as an empty field, so `\N` is text.
  bool has_spark_nulls = false;

  [[nodiscard]] bool is_json() const {
    return syntax == Syntax::kJson || syntax == Syntax::kJsonLog;
  }
  [[nodiscard]] bool is_log() const {
    return syntax == Syntax::kJsonLog || syntax == Syntax::kTextLog;
  }
};

}  // namespace cleave
