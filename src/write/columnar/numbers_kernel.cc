#include "write/columnar/numbers_kernel.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "write/columnar/numbers_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::columnar::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
Range<T> find_range(const T* values, std::size_t count) {
  const hn::ScalableTag<T> d;
  const std::size_t lanes = hn::Lanes(d);
  const auto first = hn::Set(d, values[0]);
  auto least = first;
  auto most = first;
  auto nan = hn::MaskFalse(d);
  for (std::size_t at = 0; at < count; at += lanes) {
    const auto next = at + lanes <= count ? hn::LoadU(d, values + at)
                                          : hn::LoadNOr(first, d, values + at, count - at);
    least = hn::Min(least, next);
    most = hn::Max(most, next);
    if constexpr (std::is_floating_point_v<T>) nan = hn::Or(nan, hn::IsNaN(next));
  }
  return {hn::ReduceMin(d, least), hn::ReduceMax(d, most), !hn::AllFalse(d, nan)};
}

template <typename T>
T find_deltas(const T* values, std::size_t count, T* deltas) {
  const hn::ScalableTag<T> d;
  const std::size_t lanes = hn::Lanes(d);
  const std::size_t whole = count - count % lanes;
  const std::size_t rest = count - whole;
  auto least = hn::Set(d, std::numeric_limits<T>::max());
  const auto delta = [&](std::size_t at) HWY_ATTR {
    return hn::Sub(hn::LoadU(d, values + at + 1), hn::LoadU(d, values + at));
  };
  const auto last =
      hn::Sub(hn::LoadN(d, values + whole + 1, rest), hn::LoadN(d, values + whole, rest));
  least = hn::IfThenElse(hn::FirstN(d, rest), last, least);
  for (std::size_t at = 0; at < whole; at += lanes) least = hn::Min(least, delta(at));
  least = hn::MinOfLanes(d, least);
  for (std::size_t at = 0; at < whole; at += lanes) {
    hn::StoreU(hn::Sub(delta(at), least), d, deltas + at);
  }
  hn::StoreN(hn::Sub(last, least), d, deltas + whole, rest);
  return hn::GetLane(least);
}

}  // namespace cleave::columnar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::columnar {

template <typename T>
Range<T> range_of(std::span<const T> values) {
  HWY_EXPORT_T(Table, find_range<T>);
  return HWY_DYNAMIC_DISPATCH_T(Table)(values.data(), values.size());
}

template <typename T>
T deltas_above_least(const T* values, std::size_t count, std::make_unsigned_t<T>* deltas) {
  HWY_EXPORT_T(Table, find_deltas<T>);
  return HWY_DYNAMIC_DISPATCH_T(Table)(values, count, reinterpret_cast<T*>(deltas));
}

template Range<std::int32_t> range_of(std::span<const std::int32_t>);
template Range<std::int64_t> range_of(std::span<const std::int64_t>);
template Range<float> range_of(std::span<const float>);
template Range<double> range_of(std::span<const double>);
template std::int32_t deltas_above_least(const std::int32_t*, std::size_t, std::uint32_t*);
template std::int64_t deltas_above_least(const std::int64_t*, std::size_t, std::uint64_t*);

}  // namespace cleave::columnar
#endif
