// Arithmetic, with the result types that Spark gives it.
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "sql/spark/functions.h"
#include "sql/spark/translate.h"
#include "types/time_text.h"

namespace cleave::sql::spark {
namespace {

constexpr int kFewestKeptPlaces = 6;

Digits exact_digits(std::string_view operation, Digits a, Digits b) {
  const int scale = std::max(a.scale, b.scale);
  if (operation == "+" || operation == "-")
    return {std::max(a.whole(), b.whole()) + scale + 1, scale};
  if (operation == "*") return {a.precision + b.precision + 1, a.scale + b.scale};
  if (operation == "div") return {kMostDecimalDigits, 0};
  if (operation != "/") return {std::min(a.whole(), b.whole()) + scale, scale};
  const int places = std::max(kFewestKeptPlaces, a.scale + b.precision + 1);
  return {a.whole() + b.scale + places, places};
}

Value decimal_result(std::string_view operation, const Value& left, const Value& right) {
  const Digits a = operand_digits(left);
  const Digits b = operand_digits(right);
  const Digits exact = exact_digits(operation, a, b);
  const bool fits = exact.precision <= kMostDecimalDigits;
  const int scale =
      fits ? exact.scale
           : std::max(kMostDecimalDigits - exact.whole(), std::min(exact.scale, kFewestKeptPlaces));
  const Type type = operation == "div"
                        ? arrow::int64()
                        : arrow::decimal128(std::min(exact.precision, kMostDecimalDigits), scale);
  const bool is_plain = fits && (operation == "+" || operation == "-" || operation == "*");
  const auto widened = [&](const Value& value, Digits digits) {
    return fmt::format("CAST({} AS DECIMAL({}, {}))", value.sql,
                       is_plain ? exact.precision : kMostDecimalDigits, digits.scale);
  };
  const std::string sql =
      is_plain ? fmt::format("{} {} {}", widened(left, a), operation, widened(right, b))
               : fmt::format("spark_arithmetic_{0}('{1}', {2}, {3}, {4}, {5}, {0})", scale,
                             operation, widened(left, a), a.scale, widened(right, b), b.scale);
  return {plain_cast(sql, type), type, !is_plain || left.can_fail || right.can_fail};
}

Value add_to_time(const Caster& caster, const Value& time, const Value& amount, int sign) {
  const arrow::Type::type unit = amount.type->id();
  if (time.type->id() == arrow::Type::DATE32 && is_integer(amount.type) &&
      unit != arrow::Type::INT64) {
    return {fmt::format("({} {} {})", time.sql, sign < 0 ? '-' : '+', amount.sql), time.type, true};
  }
  if (!amount.integer || is_integer(amount.type)) {
    refuse(
        "a date takes an int or an INTERVAL, and a timestamp an INTERVAL; CAST a long to INT. For "
        "a difference, write datediff(a, b) or unix_timestamp(a) - unix_timestamp(b)");
  }
  const std::int64_t count = sign * *amount.integer;
  const bool is_months = unit == arrow::Type::INTERVAL_MONTHS;
  if (time.type->id() == arrow::Type::DATE32 && unit != arrow::Type::DURATION) {
    return {is_months ? fmt::format("spark_add_months({}, {})", time.sql, count)
                      : fmt::format("({} + {})", time.sql, count),
            time.type, true};
  }
  const std::int64_t micros = unit == arrow::Type::DURATION ? count : count * kMicrosPerDay;
  const Value moved{
      fmt::format("spark_add_interval({}, {}, {})", caster.cast(time, caster.timestamp()).sql,
                  is_months ? count : 0, is_months ? 0 : micros),
      caster.timestamp(), true};
  return time.type->id() == arrow::Type::TIMESTAMP ? caster.cast(moved, time.type) : moved;
}

// Text counts as a double, as does a bare NULL.
Value as_number(const Call& call, const Value& value) {
  if (is_string(value.type) || is_null(value.type))
    return call.caster.cast(value, arrow::float64());
  if (!is_number(value.type)) refuse_type(call.name, "a number", value);
  return value;
}

}  // namespace

Value build_arithmetic(Call& call) {
  const std::string_view operation = call.name == "mod" ? "%" : call.name;
  const Value& left = call.arguments[0];
  const Value& right = call.arguments[1];
  if (is_time(left.type) && (operation == "+" || operation == "-")) {
    return add_to_time(call.caster, left, right, operation == "+" ? 1 : -1);
  }
  if (is_time(right.type) && operation == "+") return add_to_time(call.caster, right, left, 1);
  for (const Value& value : call.arguments) {
    if (!is_number(value.type) && !is_string(value.type) && !is_null(value.type)) {
      refuse_type(operation, "numbers", value);
    }
  }
  if (!is_number(left.type) && !is_number(right.type)) {
    refuse(fmt::format("{} needs a number on one side; CAST the text, or join texts with ||",
                       operation));
  }
  if (is_exact(left.type) && is_exact(right.type) &&
      (is_decimal(left.type) || is_decimal(right.type))) {
    return decimal_result(operation, left, right);
  }
  const Values both = call.caster.unified(call.arguments);
  const Type& type = both[0].type;
  if (is_decimal(type)) return decimal_result(operation, both[0], both[1]);  // One is NULL.
  const auto in = [&](const Type& wider) {
    return joined(Values{call.caster.cast(both[0], wider), call.caster.cast(both[1], wider)});
  };
  if (operation == "/") {
    return {fmt::format("spark_divide({})", in(arrow::float64())), arrow::float64(), true};
  }
  if (operation == "div") {
    if (!is_integer(type)) refuse_type("DIV", "whole numbers or decimals", both[0]);
    return {fmt::format("spark_div({})", in(arrow::int64())), arrow::int64(), true};
  }
  if (operation == "%" || operation == "pmod") {
    const std::string rest = fmt::format(
        "spark_remainder({}, {})", in(is_real(type) ? type : arrow::int64()), operation == "pmod");
    return {plain_cast(rest, type), type, true};
  }
  return computed(fmt::format("({} {} {})", both[0].sql, operation, both[1].sql), type, both,
                  is_integer(type));
}

Value build_try_divide(Call& call) {
  Value& divisor = call.arguments[1];
  if (!divisor.integer || *divisor.integer == 0) {
    if (is_string(divisor.type)) refuse_type(call.name, "a number to divide by", divisor);
    divisor.sql = fmt::format("nullif({}, 0)", divisor.sql);
  }
  const bool can_fail = std::ranges::any_of(call.arguments, &Value::can_fail);
  call.name = "/";
  Value quotient = build_arithmetic(call);
  // Only a decimal can still fail, by growing too large.
  if (is_decimal(quotient.type) && !can_fail) quotient.sql = null_on_error(quotient.sql);
  return quotient;
}

Value build_bitwise(Call& call) {
  const Values all = call.caster.unified(call.arguments, false);
  if (!is_integer(all[0].type)) refuse_type(call.name, "whole numbers", all[0]);
  return computed(all.size() == 1 ? fmt::format("(~{})", all[0].sql)
                                  : fmt::format("({} {} {})", all[0].sql, call.name, all[1].sql),
                  all[0].type, all);
}

Value build_signed(Call& call) {
  const Value number = as_number(call, call.arguments[0]);
  return {fmt::format("({}({}))", call.name, number.sql), number.type,
          number.can_fail || is_integer(number.type)};
}

Value build_round(Call& call) {
  const Value number = as_number(call, call.arguments[0]);
  const auto places = call.arguments.size() == 1 ? 0 : call.arguments[1].integer;
  if (!places || std::abs(*places) > kMostDecimalDigits - 1) {
    refuse("round takes its places as a plain number from -37 to 37");
  }
  const int scale = static_cast<int>(*places);
  if (is_real(number.type)) {
    const Value rounded{fmt::format("spark_round(CAST({} AS DOUBLE), {})", number.sql, scale),
                        arrow::float64(), number.can_fail};
    return call.caster.cast(rounded, number.type);
  }
  const Digits digits = digits_of(number.type);
  const int kept = std::clamp(scale, 0, digits.scale);
  const int whole = std::max(digits.whole(), -scale) + 1;
  const Type type = is_integer(number.type)
                        ? number.type
                        : arrow::decimal128(std::min(whole + kept, kMostDecimalDigits), kept);
  // The wider type has room for the carry.
  const Type wider =
      arrow::decimal128(std::min(whole + digits.scale, kMostDecimalDigits), digits.scale);
  return {plain_cast(fmt::format("round({}, {})", plain_cast(number.sql, wider), scale), type),
          type, number.can_fail || scale < 0};
}

Value build_floor(Call& call) {
  const Value number = as_number(call, call.arguments[0]);
  const std::string_view name = call.name == "floor" ? "floor" : "ceil";
  if (is_integer(number.type)) return call.caster.cast(number, arrow::int64());
  if (is_real(number.type)) {
    return {fmt::format("spark_saturated_long({}(CAST({} AS DOUBLE)))", name, number.sql),
            arrow::int64(), number.can_fail};
  }
  const Digits digits = digits_of(number.type);
  if (digits.scale == 0) return number;
  const Type type = arrow::decimal128(digits.whole() + 1, 0);
  return {plain_cast(fmt::format("{}({})", name, number.sql), type), type, number.can_fail};
}

// Each value's hash is the seed for the next, and a null leaves it as it is.
Value build_hash(Call& call) {
  std::string hash = "42";
  for (const Value& value : call.arguments) {
    const arrow::Type::type id = value.type->id();
    if (!is_atomic(value.type) || is_real(value.type) || is_decimal(value.type)) {
      refuse_type(call.name, "text, whole numbers, times or booleans", value);
    }
    std::string sql = value.sql;
    if (id == arrow::Type::TIMESTAMP) {
      sql = fmt::format("spark_to_units(spark_timestamp({}, false), 1)", sql);
    } else if (id == arrow::Type::DATE32) {
      sql = fmt::format("CAST({} - DATE '1970-01-01' AS INT)", sql);
    } else if (id != arrow::Type::STRING && id != arrow::Type::INT64) {
      sql = fmt::format("CAST({} AS INT)", sql);
    }
    hash = fmt::format("spark_hash(coalesce({0}, '0'), {0} IS NULL, {1})", sql, hash);
  }
  return computed(hash, arrow::int32(), call.arguments);
}

// The SQL of an operand is often repeated, and DuckDB's random() would differ in each copy.
Value build_random(Call& /*call*/) {
  return {fmt::format("(CAST(hash(hash({}, {})) >> 11 AS DOUBLE) / {})", kRowSeed,
                      std::random_device()(), std::int64_t{1} << 53),
          arrow::float64()};
}

}  // namespace cleave::sql::spark
