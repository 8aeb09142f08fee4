#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "column/infer.h"
#include "formats/sample.h"

namespace cleave::sniffing {

using KindCounts = std::array<std::size_t, static_cast<std::size_t>(ValueKind::kText) + 1>;

/// As `kind_of`, but a placeholder such as `-` is null, and a single letter is text.
ValueKind kind_of_cell(std::string_view text);

/// Whether `text` is a number, a date or a time.
bool is_measure(std::string_view text);

/// Whether `text` is plainly a unit of measure: `kg`, `°C`, `mg/l`, `[ms]`.
bool is_unit(std::string_view text);

/// Whether `text` is or ends with a word that is far more often a column's name than a value.
bool is_usual_name(std::string_view text);
bool has_usual_name(const Row& row);

/// Whether every cell of `row` could be a column's name: none is a number, a date or a time.
bool holds_only_names(const Row& row);

/// Whether no cell is empty or the same as another.
bool has_distinct_names(const Row& row);
bool has_same_cells(const Row& one, const Row& other);

/// What comparing a row with the columns under it shows. Each count is a number of columns.
struct Votes {
  std::size_t header = 0;       ///< Text above numbers, dates or booleans.
  std::size_t data = 0;         ///< A number above numbers, and so on.
  std::size_t weak_header = 0;  ///< A word above codes or addresses.
  std::size_t weak_data = 0;    ///< A code above codes, or a value that recurs.
  bool first_is_name = false;   ///< The first column voted for a header.
  bool first_is_value = false;  ///< It voted for data.

  [[nodiscard]] bool show_header() const {
    return header + data > 0 ? header > data : weak_header > weak_data;
  }
  [[nodiscard]] bool show_data() const {
    return header + data > 0 ? data > header : weak_data > weak_header;
  }
};

/// What the columns of some rows hold.
class Profile {
 public:
  /// Looks at the first few of `rows` that have `width` fields. Keeps pointers to them.
  Profile(std::span<const Row> rows, std::size_t width);

  /// The kind of nearly all of a column's values: `kText` if they differ, `kNull` if it has none.
  [[nodiscard]] ValueKind kind(std::size_t column) const { return columns_[column].kind; }
  [[nodiscard]] bool is_typed(std::size_t column) const { return columns_[column].is_typed(); }
  [[nodiscard]] std::size_t typed_columns() const {
    return std::ranges::count_if(columns_, &Column::is_typed);
  }
  [[nodiscard]] bool has_types() const { return typed_columns() > 0; }
  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  [[nodiscard]] std::size_t columns_of(const Row& row) const {
    return std::min(size(), row.cells.size());
  }

  [[nodiscard]] Votes compare(const Row& row) const;

 private:
  struct Column {
    ValueKind kind = ValueKind::kNull;
    bool has_measures = false;
    bool holds_codes = false;

    [[nodiscard]] bool is_typed() const {
      return kind != ValueKind::kNull && kind != ValueKind::kText;
    }
  };

  [[nodiscard]] Column describe(std::size_t column) const;
  [[nodiscard]] bool recurs(const Row& row, std::size_t column) const;
  [[nodiscard]] bool starts_series(const Row& row, std::size_t column) const;
  [[nodiscard]] std::vector<int> numeric_names(const Row& row) const;
  [[nodiscard]] std::optional<Votes> compare_numeric_names(const Row& row) const;

  std::vector<const Row*> rows_;
  std::vector<Column> columns_;
};

/// Compares the first of `rows` with the others.
inline Votes vote_on_first(std::span<const Row> rows, std::size_t width) {
  return Profile(rows.subspan(1), width).compare(rows[0]);
}

}  // namespace cleave::sniffing
