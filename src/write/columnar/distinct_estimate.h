#pragma once

#include <cstddef>
#include <vector>

namespace cleave::columnar {

/// Tells from the start of a column how many distinct values it will have. In doubt it says few.
class DistinctForecast {
 public:
  /// There were `distinct` among the first `values`.
  void observe(std::size_t values, std::size_t distinct) {
    growth_.push_back({static_cast<double>(values), static_cast<double>(distinct)});
  }

  /// Requires an observation.
  [[nodiscard]] double among(double values) const;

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
