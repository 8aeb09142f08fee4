#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contract/checks/totals.h"
#include "contract/spec/contract.h"

namespace re2 {
class RE2;
}

namespace cleave {

inline constexpr std::string_view kRowsGroup = "rows";

/// How a file differs from what a check wants, in the words of a `CheckResult`.
struct Mismatch {
  std::string observed;
  std::string wanted;
};

/// The key `trailer`. Immutable, so threads share one.
class Trailer {
 public:
  /// Throws a usage error, with the line, for a pattern that is wrong.
  explicit Trailer(Setting pattern);
  ~Trailer();

  [[nodiscard]] bool matches(const SkippedFooter& footer) const {
    return groups_in(footer).has_value();
  }

  /// The column that each group but `rows` names. Throws a usage error, with the line, for a group
  /// that names no column of numbers. A schema without columns, as of empty files, gives none.
  [[nodiscard]] std::vector<int> summed_columns(const arrow::Schema& schema) const;

  /// How the file differs from its trailer, if it does. `columns` are the names of
  /// `summed_columns`, and `spellings` are those of the read.
  [[nodiscard]] std::optional<Mismatch> compare(const SkippedFooter& footer, const Totals& totals,
                                                std::span<const std::string> columns,
                                                const Contract& contract,
                                                const Spellings& spellings) const;

 private:
  /// The text of each group in the last line, if that matches. A group that took no part is null.
  [[nodiscard]] std::optional<std::vector<std::string_view>> groups_in(
      const SkippedFooter& footer) const;

  Setting setting_;
  std::unique_ptr<const re2::RE2> pattern_;
};

/// The name of a group that stands for `column`, whose own name may have any character.
std::string group_name_for(std::string column);

/// Sets `contract.trailer` if the key is there, and has the reader skip the line. Needs the format
/// and the columns.
void add_trailer(Contract& contract);

/// Whether the last line of `input` matches the contract's trailer. False without that key, and for
/// an input that cannot be read to its end, such as half a gzip file.
bool ends_in_trailer(const Contract& contract, Input& input, const Control* control);

}  // namespace cleave
