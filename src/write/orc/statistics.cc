// Readers take statistics without a minimum to mean that all values are null, and skip the rows. So
// where exact bounds cannot be given, wider ones are. Only a string's maximum is ever left out.
#include "write/orc/statistics.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <limits>

#include "write/columnar/time_units.h"

namespace cleave::columnar::orc_format {
namespace {

enum : std::uint8_t { kMinimum = 1, kMaximum, kSum };

template <typename T>
Message real_bounds(const Bounds<Numbers<T>>& bounds, bool has_values) {
  using Limits = std::numeric_limits<double>;
  Message message;
  if (const auto range = bounds.range()) {
    message.real(kMinimum, range->least).real(kMaximum, range->most);
  } else if (has_values) {  // ORC marks a column that holds a NaN with a sum of NaN.
    message.real(kMinimum, -Limits::infinity()).real(kMaximum, Limits::infinity());
    message.real(kSum, Limits::quiet_NaN());
  }
  return message;
}

Message integer_bounds(const Bounds<Numbers<std::int64_t>>& bounds) {
  Message message;
  if (const auto range = bounds.range()) {
    message.signed_number(kMinimum, range->least).signed_number(kMaximum, range->most);
  }
  return message;
}

// The bounds are in milliseconds. The maximum is rounded up, since Hive takes it to be exact. A
// negative minimum is rounded down to a second, since the C++ reader misreads its fraction.
Message time_bounds(const Bounds<Numbers<std::int64_t>>& bounds, std::int64_t per_second) {
  enum : std::uint8_t { kMinimumUtc = 3, kMaximumUtc };
  const auto range = bounds.range();
  if (!range) return {};
  const auto rounded_down = [&](Int128 scaled) {
    return (scaled - (scaled < 0 ? per_second - 1 : 0)) / per_second;
  };
  const auto clamped = [](Int128 milliseconds) {
    return static_cast<std::int64_t>(std::clamp<Int128>(milliseconds, INT64_MIN, INT64_MAX));
  };
  const Int128 least = range->least < 0 ? rounded_down(range->least) * 1000
                                        : rounded_down(Int128{range->least} * 1000);
  const Int128 most = -rounded_down(Int128{range->most} * -1000);
  return Message()
      .signed_number(kMinimumUtc, clamped(least))
      .signed_number(kMaximumUtc, clamped(most));
}

Message decimal_bounds(const Bounds<Numbers<Int128>>& bounds, int scale) {
  const auto spelled = [&](Int128 units) {
    std::string digits = fmt::format("{:0{}}", units < 0 ? -units : units, scale + 1);
    if (scale > 0) digits.insert(digits.size() - scale, ".");
    return (units < 0 ? "-" : "") + digits;
  };
  Message message;
  if (const auto range = bounds.range()) {
    message.text(kMinimum, spelled(range->least)).text(kMaximum, spelled(range->most));
  }
  return message;
}

// A truncated bound goes into both fields, since older readers know only the first.
Message text_bounds(const Bounds<Texts>& bounds, std::uint64_t bytes) {
  enum : std::uint8_t { kLowerBound = 4, kUpperBound };
  Message message;
  if (const auto least = bounds.lower_in_both_unicode_orders()) {
    message.text(kMinimum, least->text);
    if (!least->exact) message.text(kLowerBound, least->text);
  }
  if (const auto most = bounds.upper_in_both_unicode_orders()) {
    message.text(kMaximum, most->text);
    if (!most->exact) message.text(kUpperBound, most->text);
  }
  return message.signed_number(kSum, static_cast<std::int64_t>(bytes));
}

}  // namespace

void Statistics::add(const Statistics& other) {
  values += other.values;
  has_null = has_null || other.has_null;
  total += other.total;
  integers.add(other.integers);
  floats.add(other.floats);
  doubles.add(other.doubles);
  decimals.add(other.decimals);
  texts.add(other.texts);
}

bool Statistics::lacks_greatest_text(const Node& node) const {
  return node.kind == TypeKind::kString && values > 0 && !texts.upper_in_both_unicode_orders();
}

Message Statistics::message(const Node& node) const {
  enum : std::uint8_t {
    kValues = 1,
    kIntegers,
    kDoubles,
    kStrings,
    kBuckets,
    kDecimals,
    kDates,
    kBinaries,
    kTimes,
    kHasNull,
  };
  Message out;
  out.number(kValues, values).number(kHasNull, has_null ? 1 : 0);
  switch (node.kind) {
    using enum TypeKind;
    case kBoolean:
      return out.message(kBuckets, Message().numbers(1, {&total, 1}));
    case kByte:
    case kShort:
    case kInt:
    case kLong:
      return out.message(kIntegers, integer_bounds(integers));
    case kDate:
      return out.message(kDates, integer_bounds(integers));
    case kFloat:
      return out.message(kDoubles, real_bounds(floats, values > 0));
    case kDouble:
      return out.message(kDoubles, real_bounds(doubles, values > 0));
    case kString:
      return out.message(kStrings, text_bounds(texts, total));
    case kBinary:
      return out.message(kBinaries, Message().signed_number(1, static_cast<std::int64_t>(total)));
    case kTimestamp:
    case kInstant:
      return out.message(kTimes,
                         time_bounds(integers, ticks_in_second<arrow::TimestampType>(*node.type)));
    case kDecimal: {
      const int scale = static_cast<const arrow::DecimalType&>(*node.type).scale();
      return out.message(kDecimals, decimal_bounds(decimals, scale));
    }
    default:
      return out;
  }
}

}  // namespace cleave::columnar::orc_format
