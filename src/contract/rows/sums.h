#pragma once

#include <arrow/type_fwd.h>
#include <arrow/util/decimal.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

/// A number as a trailer or a row of totals writes it.
struct Figure {
  arrow::Decimal256 value;  ///< With 38 digits after the point, as in `Sum`.
  int places = 0;           ///< How many of those were written.
};

/// What `text` means with each of the decimal `marks` that can read it. It may be padded and
/// grouped, and a negative one may end in its sign or stand in brackets.
std::vector<Figure> figures_of(std::string_view text, std::string_view marks = ".,");

/// The sum of a column's numbers. Nulls add nothing, and nor does text that is no number.
class Sum {
 public:
  /// `marks` are the decimal marks to try on text, in order.
  void add(const arrow::Array& values, std::string_view marks);
  void merge(const Sum& other);

  /// Exactly, or to the figure's places if the column has floating-point numbers.
  [[nodiscard]] bool is(const Figure& figure) const;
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

/// Whether a column of this type can hold numbers, as text can.
bool can_be_summed(const arrow::DataType& type);

}  // namespace cleave
