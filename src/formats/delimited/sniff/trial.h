#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "core/arithmetic.h"
#include "core/dialect.h"
#include "core/options.h"
#include "formats/sample.h"

namespace cleave::sniffing {

/// The options that bear on guessing a layout.
struct Hints {
  explicit Hints(const Options& all);

  const Options& options;
  DialectOptions given;
  std::size_t declared_columns = 0;
  std::vector<std::string> names;  ///< The columns that the options mention.

  /// Whether cells of `row` are among `names`. If there are several names, it takes two cells.
  [[nodiscard]] bool name_cells_of(const Row& row) const;
};

constexpr bool is_most(std::size_t part, std::size_t whole) { return 2 * part > whole; }

/// Requires: `line` is not empty.
Row scan_line(std::string_view line, const Dialect& dialect);

/// Like `scan_rows`, but leaves out the rows that have no content.
std::vector<Row> scan_content(Window window, const ReferenceScanner& scanner, Effort effort);

bool has_cell(const Row& row, const auto& test) { return std::ranges::any_of(row.cells, test); }
bool has_cell(std::span<const Row> rows, const auto& test) {
  return std::ranges::any_of(rows, [&](const Row& row) { return has_cell(row, test); });
}

/// The commonest number of fields among `rows`, where one field counts only if none has more.
std::size_t usual_width(std::span<const Row> rows);

/// How a sample reads under one dialect.
struct Trial {
  Trial(Window window, Dialect tried, Effort effort, const Hints& hints);

  Dialect dialect;
  std::vector<Row> rows;  ///< Those with content.
  std::size_t width = 0;
  std::size_t agreeing = 0;     ///< Rows that have `width` fields.
  std::size_t split = 0;        ///< Rows that have more than one.
  std::size_t broken = 0;       ///< Rows with a broken quote.
  std::size_t quoted = 0;       ///< Rows with a quoted field.
  std::size_t first_split = 0;  ///< The index of the first row that is split.
  std::size_t first_agreeing = 0;

  [[nodiscard]] std::size_t irregular() const { return rows.size() - agreeing; }
  [[nodiscard]] std::span<const Row> from(std::size_t index) const {
    return std::span(rows).subspan(index);
  }
  [[nodiscard]] bool is_perfect() const { return width > 1 && irregular() == 0; }

  /// From 0 to 1: a row counts whole if it agrees, and half if it is only split.
  [[nodiscard]] double shape() const { return share_of(agreeing + split, 2 * rows.size()); }
};

/// Whether the unquoted fields of `rows` have backslashes, and only in pairs.
bool may_escape_everywhere(std::span<const Row> rows);

/// The trial of `dialect` with whichever quote and escape suit the sample, unless they were given.
Trial try_quotes_and_escapes(Window window, const Dialect& dialect, Effort effort,
                             const Hints& hints);

}  // namespace cleave::sniffing
