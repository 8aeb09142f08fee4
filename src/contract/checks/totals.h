#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "contract/rows/sums.h"
#include "read/reader.h"

namespace cleave {

/// What a trailer or a row of totals may state about a whole file.
struct Totals {
  std::uint64_t records = 0;        ///< Rejected ones too.
  std::map<std::string, Sum> sums;  ///< By column.
  std::uint64_t unsummed_line = 0;  ///< Of the first record that the sums lack, if there is one.

  [[nodiscard]] bool is_count(std::string_view text) const;
  [[nodiscard]] Sum sum_of(const std::string& column) const;
  /// Whether `text` is the sum of `column`, and more than the zero that any empty column gives.
  [[nodiscard]] bool is_sum(std::string_view text, const std::string& column) const;
};

/// The decimal marks that numbers in text may have under these options, the likelier first.
std::string decimal_marks(const Options& options);

/// Reads all of `input` as `job` says, but only `columns`, so that a fault in another column does
/// not keep a record out of the sums.
Totals read_totals(ReadJob job, Input& input, std::vector<std::string> columns);

/// What `options.skip_footer` leaves out of `input`, found without reading its records. The layout
/// has the names that the input itself gives. Requires: the option is above 0.
SkippedFooter find_skipped_footer(Input& input, const Options& options, const Control* control);

}  // namespace cleave
