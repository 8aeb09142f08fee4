#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/delimited/sniff/finding.h"
#include "formats/delimited/sniff/trial.h"

namespace cleave::sniffing {

/// What stands above a table's records.
struct Top {
  std::size_t first = 0;        ///< The table's first row. Those above it are titles.
  std::size_t header_rows = 0;  ///< How many rows with content, from `first` on, hold names.
  bool may_go_on = false;       ///< The first record could be one more row of the header.
  /// How the first of them is spelled, if not as the records are.
  std::optional<Dialect> header_dialect;
  std::optional<LayoutDoubt> doubt;
};

/// Tells titles, header and records apart. `rows` all have content.
Top find_top(std::span<const Row> rows, const Dialect& dialect, const Hints& hints);

}  // namespace cleave::sniffing
