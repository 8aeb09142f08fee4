#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/dialect.h"
#include "core/options.h"
#include "formats/sample.h"

namespace cleave::sniffing {

/// What the caller has said, in the forms that guessing needs.
struct Hints {
  explicit Hints(const Options& all);

  const Options& options;
  DialectOptions given;
  std::size_t declared_columns = 0;
  std::vector<std::string> names;  ///< The columns that the options mention.

  /// Whether `row` has cells that the options mention. One is too few if they mention several.
  [[nodiscard]] bool name_cells_of(const Row& row) const;
};

/// The commonest number of fields among `rows`, where one field counts only if none has more.
std::size_t usual_width(std::span<const Row> rows);

/// How a sample reads under one dialect.
struct Trial {
  Trial(Window window, Dialect tried, Effort effort, const Hints& hints);

  Dialect dialect;
  std::vector<Row> rows;  ///< Those with content.
  std::size_t width = 0;
  std::size_t agreeing = 0;  ///< Rows that have `width` fields.
  std::size_t split = 0;     ///< Rows that have more than one.
  std::size_t broken = 0;    ///< Rows with a broken quote.
  std::size_t quoted = 0;    ///< Rows with a quoted field.
  std::size_t first_split = 0;
  std::size_t first_agreeing = 0;

  [[nodiscard]] std::size_t irregular() const { return rows.size() - agreeing; }
  [[nodiscard]] bool is_perfect() const { return width > 1 && irregular() == 0; }

  /// From 0 to 1: a row counts whole if it agrees, and half if it is only split.
  [[nodiscard]] double shape() const;
};

/// Whether the unquoted fields of `rows` have backslashes, and only in pairs.
bool may_escape_everywhere(std::span<const Row> rows);

/// The trial of `dialect` with whichever quote and escape suit the sample, unless they were given.
Trial try_spellings(Window window, const Dialect& dialect, Effort effort, const Hints& hints);

}  // namespace cleave::sniffing
