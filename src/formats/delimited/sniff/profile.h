#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "column/infer.h"
#include "formats/sample.h"

namespace cleave::sniffing {

/// As `kind_of`, but a placeholder such as `-` is null, and a single letter is text.
ValueKind kind_of_cell(std::string_view text);

/// Whether `text` is a number, a date or a time.
bool is_measure(std::string_view text);

/// Whether every cell of `row` could be a column's name.
bool holds_only_names(const Row& row);

/// What comparing a row with the columns under it shows. Each count is a number of columns.
struct Votes {
  std::size_t header = 0;        ///< Text above numbers, dates or booleans.
  std::size_t data = 0;          ///< A number above numbers, and so on.
  std::size_t weak_header = 0;   ///< A word above codes or addresses.
  std::size_t weak_data = 0;     ///< A code above codes, or a value that recurs.
  bool corner_is_name = false;   ///< The first column voted for a header.
  bool corner_is_value = false;  ///< It voted for data.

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
  [[nodiscard]] bool is_typed(std::size_t column) const;
  [[nodiscard]] std::size_t typed_columns() const;
  [[nodiscard]] std::size_t size() const { return columns_.size(); }

  [[nodiscard]] Votes compare(const Row& row) const;

 private:
  struct Column {
    ValueKind kind = ValueKind::kNull;
    bool has_measures = false;
    bool holds_codes = false;
  };

  [[nodiscard]] Column describe(std::size_t column) const;
  [[nodiscard]] bool recurs(const Row& row, std::size_t column) const;
  [[nodiscard]] bool starts_series(const Row& row, std::size_t column) const;
  [[nodiscard]] std::vector<int> labels_in(const Row& row) const;
  [[nodiscard]] std::optional<Votes> compare_labels(const Row& row) const;

  std::vector<const Row*> rows_;
  std::vector<Column> columns_;
};

}  // namespace cleave::sniffing
