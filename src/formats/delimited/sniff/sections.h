#pragma once

#include <optional>
#include <span>

#include "formats/delimited/sniff/finding.h"
#include "formats/delimited/sniff/table_rows.h"

/// A delimited file is a preamble, a header, the body and a tail. The first three are found here,
/// from the start of the file. The tail is found from its end, by tail.h.
namespace cleave::sniffing {

/// Each sampled row lies in exactly one of the spans, which are in the order of the file.
struct Sections {
  std::span<const Row> preamble;  ///< Comments, titles and captions.
  std::span<const Row> header;    ///< Names of columns and of groups of columns, and units.
  std::span<const Row> rule;      ///< A line of dashes, as database clients print below a header.
  std::span<const Row> body;
  std::optional<Dialect> header_dialect;  ///< Of the first header row, if not that of the body.
  bool header_may_go_on = false;          ///< The first record could be one more header row.
  std::optional<LayoutDoubt> doubt;
};

/// Requires: all `rows` have content.
Sections find_sections(std::span<const Row> rows, const Dialect& dialect, const Hints& hints);

/// Stage 1: returns the index of the row that names the columns, or else of the first record.
std::size_t skip_preamble(const TableRows& table, std::optional<LayoutDoubt>& doubt);

struct HeaderRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Stage 2: the header rows around the row `names`. The range is empty if that row is a record.
HeaderRange find_header(const TableRows& table, std::size_t names,
                        std::optional<LayoutDoubt>& doubt);

}  // namespace cleave::sniffing
