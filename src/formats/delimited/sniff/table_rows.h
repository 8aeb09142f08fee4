#pragma once

#include <optional>
#include <span>

#include "formats/delimited/sniff/profile.h"
#include "formats/delimited/sniff/trial.h"

namespace cleave::sniffing {

/// The sampled rows, and what each looks like. No answer depends on where a section starts or ends.
struct TableRows {
  /// Requires: there are rows, and all have content.
  TableRows(std::span<const Row> sampled, const Dialect& found, const Hints& given);

  const Row& operator[](std::size_t index) const { return rows[index]; }
  [[nodiscard]] std::size_t size() const { return rows.size(); }
  [[nodiscard]] Profile below(std::size_t index) const { return {rows.subspan(index + 1), width}; }
  [[nodiscard]] Votes votes(std::size_t index) const { return below(index).compare(rows[index]); }

  /// It has the table's width, give or take a delimiter at the end.
  [[nodiscard]] bool fits(std::size_t index) const { return fits(rows[index]); }
  [[nodiscard]] bool fits(const Row& row) const;
  /// It is wide enough to be a damaged row of the table.
  [[nodiscard]] bool nearly_fits(std::size_t index) const { return 2 * rows[index].width > width; }
  /// It fits, and most of its cells have a value.
  [[nodiscard]] bool is_full(std::size_t index) const;
  [[nodiscard]] bool follows_blank_line(std::size_t index) const;

  /// It is full, and its values are like those below it.
  [[nodiscard]] bool is_record(std::size_t index) const;
  /// The options name its cells, or its values are unlike those below it.
  [[nodiscard]] bool is_evident_header(std::size_t index) const;
  /// It is an evident header, and has no number or date in it.
  [[nodiscard]] bool is_header_of_words(std::size_t index) const;
  /// It is a line of prose, a comment, or one cell that a spreadsheet padded with delimiters.
  [[nodiscard]] bool is_lone_text(std::size_t index) const;
  /// Requires: it is not the last row.
  [[nodiscard]] bool is_comment(std::size_t index) const;
  [[nodiscard]] bool is_rule(std::size_t index) const;
  /// For a row that does not split: another dialect in which it has one name for each column.
  [[nodiscard]] std::optional<Dialect> header_dialect(std::size_t index) const;

  std::span<const Row> rows;
  const Dialect& dialect;
  const Hints& hints;
  std::size_t width;
};

}  // namespace cleave::sniffing
