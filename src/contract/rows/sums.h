#pragma once

#include <arrow/type_fwd.h>
#include <arrow/util/decimal.h>

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.h"

namespace cleave {

/// A number as a trailer or a row of totals writes it.
struct Amount {
  arrow::Decimal256 value;  ///< With 38 digits after the point, as in `Sum`.
  int places = 0;           ///< How many of those were written.
};

/// The decimal marks that numbers in text may have under these options, the likelier first.
std::string decimal_marks(const Options& options);

/// Reads `text` with each of the decimal `marks`, and returns the readings that work. It may be
/// padded and grouped, and a negative one may end in its sign or stand in brackets.
std::vector<Amount> parse_amounts(std::string_view text, std::string_view marks = ".,");

/// The sum of a column's numbers. Nulls add nothing, and nor does text that is no number.
class Sum {
 public:
  /// `marks` are the decimal marks to try on text, in order.
  void add(const arrow::Array& values, std::string_view marks);
  void merge(const Sum& other);

  /// Compares exactly, or to the amount's decimal places if the column has floating-point numbers.
  [[nodiscard]] bool is(const Amount& amount) const;
  [[nodiscard]] bool is_zero() const { return exact_ == 0 && real_ == 0; }

  /// With at least `places` digits after the point.
  [[nodiscard]] std::string text(int places) const;

 private:
  template <typename Array>
  void add_reals(const arrow::Array& values);

  arrow::Decimal256 exact_;
  long double real_ = 0;
  long double real_error_ = 0;  // The most by which `real_` may differ from the sum as written.
};

/// For each file, the sums of some columns.
struct FileSums {
  std::map<std::string, std::vector<Sum>, std::less<>> files;

  /// `rows` end in the provenance columns.
  void add(const arrow::RecordBatch& rows, std::span<const int> columns, std::string_view marks);
  void merge(const FileSums& other);
};

}  // namespace cleave
