#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "contract/feeds/file_questions.h"
#include "contract/rows/sums.h"

namespace cleave {

/// What a trailer or a row of totals may state about a whole file.
struct Totals {
  std::uint64_t records = 0;        ///< Including rejected ones.
  std::map<std::string, Sum> sums;  ///< By column.
  std::uint64_t unsummed_line = 0;  ///< Of the first record that the sums lack, if there is one.

  [[nodiscard]] bool is_count(std::string_view text) const;
  [[nodiscard]] Sum sum_of(const std::string& column) const;
  /// Whether `text` is the sum of `column`. Zero never counts, since any empty column has that.
  [[nodiscard]] bool is_sum(std::string_view text, const std::string& column) const;
};

void each_member(auto& visit, Totals& totals) {
  visit(totals.records, totals.sums, totals.unsummed_line);
}

/// Reads all of `input` as `job` says, but only `columns`, so that a bad value in another column
/// does not keep a record out of the sums.
Totals read_totals(ReadJob job, std::shared_ptr<Input> input, std::vector<std::string> columns);

/// The same for `FileQuestions`.
struct AskTotals {
  static constexpr std::string_view kName = "totals";
  std::vector<std::string> columns;
  Spellings spellings;  ///< The other columns and files may have shown the decimal mark.

  Totals operator()(Input& input, const Contract& contract, Control& control) const;
  friend void each_member(auto& visit, AskTotals& ask) { visit(ask.columns, ask.spellings); }
};

}  // namespace cleave
