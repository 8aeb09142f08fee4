#pragma once

#include <cstddef>
#include <vector>

namespace cleave::columnar {

/// Estimates a column's number of distinct values from its first rows. It errs on the low side.
class DistinctEstimate {
 public:
  /// There were `distinct` among the first `values`.
  void observe(std::size_t values, std::size_t distinct) {
    growth_.push_back({static_cast<double>(values), static_cast<double>(distinct)});
  }

  /// The estimate for a column of `values` values. Requires a call of `observe`.
  [[nodiscard]] double distinct_in(double values) const;

 private:
  struct Growth {
    double values;
    double distinct;
  };

  [[nodiscard]] double if_equally_likely(double values) const;
  [[nodiscard]] double if_long_tailed(double values) const;

  std::vector<Growth> growth_;
};

}  // namespace cleave::columnar
