#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "formats/layout.h"
#include "scan/reference.h"

namespace cleave::sniffing {

/// What the records of a file show of their writer, if none proves whether it escapes as Spark
/// does.
class WriterHabits {
 public:
  explicit WriterHabits(const Dialect& dialect) : dialect_(dialect) {}

  /// `record` was scanned from `text` without an escape.
  void add(std::string_view text, const Record& record);

  /// Whether Spark, unless told to, would not have written these records.
  [[nodiscard]] bool are_unlike_spark() const {
    return has_foreign_mark_ || (has_needless_quotes_ && has_bare_value_);
  }

  /// Compares the values of a column whose first backslash stands in the same word, as in `C:\dir`
  /// and `"C:\\a,b"`. It is `kFor` if the quoted ones have twice as many backslashes there,
  /// `kAgainst` if they have as many, and otherwise `kDoubtful`.
  [[nodiscard]] EscapeSign sign_of_like_values() const;

 private:
  /// Bit n is set if some value had a run of n backslashes.
  struct Runs {
    std::uint32_t bare = 0;
    std::uint32_t quoted = 0;
  };

  void add_first_run(std::size_t column, std::string_view value, bool is_quoted);

  const Dialect& dialect_;
  bool is_unsure_ = false;
  bool has_foreign_mark_ = false;
  bool has_needless_quotes_ = false;
  bool has_bare_value_ = false;
  std::map<std::pair<std::size_t, std::string>, Runs> runs_;  // By column and word.
};

}  // namespace cleave::sniffing
