#include <algorithm>
#include <cmath>

#include "write/columnar/dictionary.h"

namespace cleave::columnar {

double DistinctEstimate::distinct_in(double values) const {
  return std::max({growth_.back().distinct, if_equally_likely(values), if_long_tailed(values)});
}

// Drawing n times from u equally likely values gives about n * n / 2u repeats. Skewed values give
// more, so this underestimates, but it recognises a unique column within a few hundred values.
double DistinctEstimate::if_equally_likely(double values) const {
  const auto [seen, distinct] = growth_.back();
  const double repeats = seen - distinct;
  const double population = distinct * distinct / (2 * (repeats + std::sqrt(repeats) + 2));
  return population * -std::expm1(-values / population);
}

// Models the chance that the nth value is new as (1 + n / scale) ^ -power, fitted to an early and a
// late part of the rows seen. A large scale means equally likely values. A small one means a few
// common values and a long tail, or sorted runs.
double DistinctEstimate::if_long_tailed(double values) const {
  const Growth now = growth_.back();
  const auto at = [&](double share) {
    return *std::ranges::lower_bound(growth_, share * now.values, {}, &Growth::values);
  };
  const Growth start = at(1.0 / 16);
  const Growth early = at(1.0 / 4);
  const Growth late = at(1.0 / 2);
  if (start.values == early.values || late.values == now.values) return 0;

  // A count varies by about its square root. Assuming fewer early repeats lowers the estimate.
  const double early_values = early.values - start.values;
  const double repeats = early_values - (early.distinct - start.distinct);
  const double margin = 2 * std::sqrt(repeats * (1 - repeats / early_values)) + 2;
  const double early_rarity = -std::log(1 - (repeats - margin) / early_values);
  const double late_new_share = (now.distinct - late.distinct) / (now.values - late.values);
  if (early_rarity <= 0 || late_new_share == 0) return 0;
  const double late_rarity = -std::log(late_new_share);

  const double early_middle = (start.values + early.values) / 2;
  const double late_middle = (late.values + now.values) / 2;
  double scale = 1;
  while (scale < values && std::log1p(late_middle / scale) * early_rarity <
                               std::log1p(early_middle / scale) * late_rarity) {
    scale *= 2;
  }
  const double rest = 1 - late_rarity / std::log1p(late_middle / scale);  // 1 - power
  const auto integral = [&](double n) { return std::expm1(rest * std::log1p(n / scale)) / rest; };
  return rest == 0 ? 0 : now.distinct + scale * (integral(values) - integral(now.values));
}

}  // namespace cleave::columnar
