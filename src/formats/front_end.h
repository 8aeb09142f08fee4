#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "column/evidence.h"
#include "core/options.h"
#include "formats/field_tree.h"
#include "formats/layout.h"
#include "formats/outline.h"
#include "io/input.h"
#include "repair/field_kinds.h"
#include "scan/cells.h"
#include "scan/padded_text.h"

namespace cleave {

/// A bad record, at these offsets of its strip's text.
struct Flaw {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string reason;  ///< "the record has 4 fields, but the header has 3"
  std::string advice;  ///< Sentences on what to try, other than `--rejects`.
  std::string column;
  bool is_fatal = false;  ///< Nothing after it can be read, so it cannot be set aside.
  std::vector<std::string> more_columns;  ///< The columns of the record's other flaws.
  bool is_contradiction = false;  ///< It contradicts a remembered spelling, so the load is refused.
  bool is_open_question = false;  ///< It is fatal only until `Format::answer_questions`.
};

/// The flaw of a record of more than `limit` bytes.
Flaw oversize_flaw(std::uint64_t limit);

/// The flaw of `what`, such as "the line", if it cannot be decoded. `encoding` is the option.
Flaw invalid_text_flaw(std::string_view what, std::string_view encoding);

/// Each column has a cell for each row, whether the record had a value for it or not.
inline constexpr std::size_t kMostCellsInStrip = 1 << 20;

/// How many rows of `width` cells a strip may take.
inline std::size_t most_strip_rows(std::size_t width) {
  return Cells::kGroup + kMostCellsInStrip / (width + 1);
}

/// A cache-sized range of text, split into records.
struct Strip {
  struct Row {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;  ///< Before the record end.
  };
  struct RepairedRow {
    std::uint32_t row = 0;
    std::uint8_t repairs = 0;  ///< Bits of `Repair`.
  };

  PaddedText text;
  std::uint64_t offset = 0;   ///< Of `text` in its input.
  bool at_end = false;        ///< Nothing follows `text`.
  std::size_t stop = 0;       ///< Records that start here or later are not wanted.
  std::size_t most_rows = 0;  ///< No more rows than this are wanted.
  bool looks_ahead = false;   ///< As in `PassSetup`.

  std::vector<Row> rows;
  std::vector<RepairedRow> repaired;
  std::vector<Flaw> flaws;
  Counts skipped;
  std::vector<std::uint32_t> skipped_starts;
  std::uint64_t item_cells = 0;  ///< How many cells the arrays and maps of its rows have.

  /// Where to add the keys and kinds of value that the plan's outline lacks, as those of `source`.
  Outline* new_keys = nullptr;
  std::size_t source = 0;
  bool has_new_keys = false;  ///< If so, the rows cannot be converted.

  /// Passes over the record that starts at `begin`, and counts it as `kind`.
  void skip(std::size_t begin, std::uint64_t Counts::* kind) {
    ++(skipped.*kind);
    skipped_starts.push_back(static_cast<std::uint32_t>(begin));
  }

  void forget_records();

  /// Sets `starts` to where its rows, flaws and skipped records start, in order.
  void list_starts(std::vector<std::uint32_t>& starts) const;
};

/// Finds records and fields in one input format. Each thread has its own.
class Splitter {
 public:
  virtual ~Splitter() = default;

  /// Fills `strip`, whose results start empty and whose text starts at a record, and returns where
  /// the first record that it did not take starts. Returning 0 asks for more text.
  virtual std::size_t split(Strip& strip) = 0;

  /// Sets `cells`, which has one cell for each of the strip's rows, to field `field` of those rows.
  virtual void fetch(const Strip& strip, std::size_t field, Cells& cells) = 0;

  /// The values within a field, in a format that has nested ones.
  [[nodiscard]] virtual const FieldTree* tree(std::size_t /*field*/) const { return nullptr; }
};

/// An input format, set up for one layout. Immutable, so threads share one.
class FrontEnd {
 public:
  virtual ~FrontEnd() = default;

  [[nodiscard]] virtual std::unique_ptr<Splitter> new_splitter() const = 0;

  /// The likeliest start of a record in `text`, which starts anywhere, or none if it needs more
  /// text. A wrong guess costs only time.
  [[nodiscard]] virtual std::optional<std::size_t> guess_start(std::string_view /*text*/,
                                                               bool /*at_end*/) const {
    return std::nullopt;
  }

  /// Whether fields are valid UTF-8 wherever the text around them is.
  [[nodiscard]] virtual bool splits_between_characters() const { return true; }
};

/// What a front end is made from. The references last only for the call.
struct FrontEndSetup {
  const Layout& layout;
  const Options& options;
  Input& input;  ///< It outlives the front end.
  Text& text;
  std::uint64_t end;
  /// For each field whose type is declared, its test.
  std::vector<std::optional<FieldTest>> declared_tests;
  /// Only if records have keys or types: the plan's outline, and for each field its column, if that
  /// is wanted.
  std::shared_ptr<const Outline> outline;
  std::vector<std::optional<ColumnSpec>> columns;
};

}  // namespace cleave
