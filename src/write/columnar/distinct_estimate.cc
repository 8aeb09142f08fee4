#include "write/columnar/distinct_estimate.h"

#include <algorithm>
#include <cmath>

namespace cleave::columnar {

double DistinctForecast::among(double values) const {
  return std::max({growth_.back().distinct, if_equally_likely(values), if_long_tailed(values)});
}

// Drawing n times from u equally likely values gives about n * n / 2u repeats. Unequal chances give
// more, so this errs towards few, but it rules out a unique column within a few hundred values.
double DistinctForecast::if_equally_likely(double values) const {
  const auto [seen, distinct] = growth_.back();
  const double repeats = seen - distinct;
  const double population = distinct * distinct / (2 * (repeats + std::sqrt(repeats) + 2));
  return population * -std::expm1(-values / population);
}

// Fits the chance that the nth value is new to (1 + n / scale) ^ -power, from that chance early and
// late in what was seen. A large scale means equal chances, a small one a few common values before
// a long tail, or sorted runs.
double DistinctForecast::if_long_tailed(double values) const {
  const Growth now = growth_.back();
  const auto at = [&](double share) {
    return *std::ranges::lower_bound(growth_, share * now.values, {}, &Growth::values);
  };
  const Growth start = at(1.0 / 16);
  const Growth early = at(1.0 / 4);
  const Growth late = at(1.0 / 2);
  if (start.values == early.values || late.values == now.values) return 0;

  // Chance moves a count by about its square root. Fewer early repeats make the tail shorter.
  const double early_values = early.values - start.values;
  const double repeats = early_values - (early.distinct - start.distinct);
  const double doubt = 2 * std::sqrt(repeats * (1 - repeats / early_values)) + 2;
  const double early_rarity = -std::log(1 - (repeats - doubt) / early_values);
  const double pace = (now.distinct - late.distinct) / (now.values - late.values);
  if (early_rarity <= 0 || pace == 0) return 0;
  const double late_rarity = -std::log(pace);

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
