#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/dialect.h"
#include "io/text.h"
#include "scan/reference.h"

namespace cleave {

/// `size` bytes of `text` from `begin` on, or fewer at its end.
std::string read_range(Text& text, std::uint64_t begin, std::size_t size);

/// Moves a stream on to `offset` without keeping all that lies before it in memory.
void skip_to(Text& text, std::uint64_t offset);

}  // namespace cleave

namespace cleave::sniffing {

/// Some text that starts at a line.
struct Window {
  std::string_view text;
  bool at_end = true;  ///< Nothing follows it.

  [[nodiscard]] Window from(std::size_t at) const { return {text.substr(at), at_end}; }
};

/// The start of a text, read on demand. `grow` and `advance` end the life of its windows.
class Sample {
 public:
  /// Reads nothing at or after `end`, and grows until it can hold a record of `record_limit`.
  Sample(Text& text, std::uint64_t end, std::uint64_t record_limit);

  [[nodiscard]] Window window() const { return {bytes_, at_end_}; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] bool can_grow() const { return !at_end_ && bytes_.size() < most_; }

  void grow();
  void advance(std::size_t bytes);

  /// Forgets all but the first `size` bytes. Requires that the window reaches the end.
  void truncate(std::size_t size);

  /// Advances past `count` lines, and returns how many there were.
  std::uint64_t skip_lines(std::uint64_t count, std::string_view line_break);

 private:
  void fill(std::size_t size);

  Text& text_;
  std::uint64_t end_;
  std::size_t most_;
  std::uint64_t offset_ = 0;
  std::string bytes_;
  bool at_end_ = false;
};

struct Cell {
  std::string_view text;  ///< Without enclosing quotes, and without blanks at either end.
  bool quoted = false;
  std::string_view raw;  ///< With those blanks.

  [[nodiscard]] bool is_empty() const { return text.empty() && !quoted; }
};

/// One record, as far as guessing needs it.
struct Row {
  std::string_view text;  ///< Without its record end.
  std::size_t begin = 0;
  std::size_t next = 0;
  RecordStatus status = RecordStatus::kOk;
  std::size_t width = 0;   ///< Its number of fields; 0 unless the status is `kOk`.
  std::size_t filled = 0;  ///< How many of them are not empty.
  bool ends_empty = false;
  std::vector<Cell> cells;  ///< The first `kMostCells`.

  static constexpr std::size_t kMostCells = 128;

  [[nodiscard]] bool is_broken() const { return width == 0 && status != RecordStatus::kComment; }
  [[nodiscard]] bool has_content() const { return filled > 0 || is_broken(); }
};

/// How much to scan: `rows` with content, or `bytes` if those already hold a few such rows.
struct Effort {
  std::size_t rows = 0;
  std::size_t bytes = 0;
};

/// The whole records at the start of `window`.
std::vector<Row> scan_rows(Window window, const ReferenceScanner& scanner, Effort effort);

}  // namespace cleave::sniffing
