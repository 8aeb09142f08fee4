#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "contract/spec/contract.h"

namespace cleave {

using Fields = std::vector<std::string>;

/// A line that `skip_footer` left out, split like a record, and the records above it.
struct SkippedLine {
  /// Takes the line `at` of `footer`, which must outlive this.
  SkippedLine(const Contract& contract, const SkippedFooter& footer, std::size_t at);

  Layout layout;
  std::string text;
  bool is_cut;    ///< Nothing ends the line, so it may be only the start of a record.
  Fields fields;  ///< None if it cannot be split.
  std::vector<std::string_view> lines_above;  ///< The last few, in their order.
  std::vector<Fields> records_above;          ///< Those of them that have a field for each column.
};

}  // namespace cleave
