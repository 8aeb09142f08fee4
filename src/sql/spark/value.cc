#include "sql/spark/value.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>

namespace cleave::sql::spark {
namespace {

using Id = arrow::Type;

// A double holds this many decimal digits exactly.
constexpr int kDigitsOfDouble = 15;

Type wider_number(const Type& a, const Type& b) {
  if (is_real(a) || is_real(b)) return arrow::float64();
  if (!is_decimal(a) && !is_decimal(b)) return a->bit_width() > b->bit_width() ? a : b;
  // If the decimal that holds both has too many digits, those after the point are dropped.
  const int whole = std::max(digits_of(a).whole(), digits_of(b).whole());
  const int scale =
      std::min(std::max(digits_of(a).scale, digits_of(b).scale), kMostDecimalDigits - whole);
  return arrow::decimal128(whole + scale, scale);
}

bool never_fails(const Type& from, const Type& to) {
  if (from->id() == Id::BINARY) return false;  // It may not be UTF-8.
  if (is_null(from) || is_string(to) || (is_time(from) && is_time(to))) return true;
  if (!is_number(from) || !is_number(to)) return false;
  if (is_real(from) || is_real(to)) return is_real(to);
  const Digits old_digits = digits_of(from);
  return digits_of(to).whole() >= old_digits.whole() && digits_of(to).scale >= old_digits.scale &&
         (is_decimal(to) || is_integer(from));
}

// `sql` is text or a double.
std::string decimal_from(const std::string& sql, const Type& to, bool is_try) {
  const auto [precision, scale] = digits_of(to);
  return plain_cast(
      fmt::format("spark_decimal_{2}({0}, {1}, {2}, {3})", sql, precision, scale, is_try), to);
}

std::string cast_to_string(const std::string& sql, const Type& from) {
  if (is_real(from)) return fmt::format("spark_string({})", sql);
  if (is_instant(*from)) {
    return fmt::format("CAST(spark_wall_clock(spark_timestamp({}, false)) AS VARCHAR)", sql);
  }
  const std::string text = plain_cast(sql, arrow::utf8());
  // DuckDB leaves out the zero of 0.5 if the type has no room for it.
  if (!is_decimal(from) || digits_of(from).whole() > 0) return text;
  return fmt::format(R"(regexp_replace({}, '^(-?)\.', '\10.'))", text);
}

std::string cast_from_string(const std::string& sql, const Type& to, bool is_try) {
  if (is_decimal(to)) return decimal_from(sql, to, is_try);
  const std::string reader = is_integer(to) ? "long" : type_name(*to);
  return plain_cast(fmt::format("spark_{}({}, {})", reader, sql, is_try), to, is_try);
}

std::string cast_number(const std::string& sql, const Type& from, const Type& to, bool is_try) {
  if (is_integer(to)) {
    return plain_cast(is_integer(from) ? sql : fmt::format("trunc({})", sql), to, is_try);
  }
  if (is_decimal(to) && is_real(from)) {
    return decimal_from(plain_cast(sql, arrow::float64()), to, is_try);
  }
  if (from->id() == Id::DOUBLE) return fmt::format("spark_float({})", sql);
  // DuckDB rounds twice when it casts a wide decimal to a double, so cast it to text first.
  const bool needs_text = is_decimal(from) && is_real(to) &&
                          (to->id() == Id::FLOAT || digits_of(from).precision > kDigitsOfDouble);
  return plain_cast(needs_text ? plain_cast(sql, arrow::utf8()) : sql, to, is_try);
}

}  // namespace

Value computed(std::string sql, Type type, std::span<const Value> arguments, bool can_fail) {
  return {std::move(sql), std::move(type),
          can_fail || std::ranges::any_of(arguments, &Value::can_fail)};
}

std::string joined(std::span<const Value> values, std::string_view separator) {
  std::string sql;
  for (const Value& value : values) sql.append(sql.empty() ? "" : separator).append(value.sql);
  return sql;
}

bool is_null(const Type& type) { return type->id() == Id::NA; }
bool is_string(const Type& type) { return type->id() == Id::STRING; }
bool is_integer(const Type& type) { return arrow::is_signed_integer(type->id()); }
bool is_decimal(const Type& type) { return type->id() == Id::DECIMAL128; }
bool is_real(const Type& type) { return type->id() == Id::FLOAT || type->id() == Id::DOUBLE; }
bool is_exact(const Type& type) { return is_integer(type) || is_decimal(type); }
bool is_number(const Type& type) { return is_exact(type) || is_real(type); }
bool is_time(const Type& type) { return type->id() == Id::DATE32 || type->id() == Id::TIMESTAMP; }
bool is_atomic(const Type& type) {
  return is_null(type) || is_string(type) || is_number(type) || is_time(type) ||
         type->id() == Id::BOOL;
}

Digits digits_of(const Type& type) {
  if (is_decimal(type)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
    return {decimal.precision(), decimal.scale()};
  }
  const int bytes = type->byte_width();
  return {bytes == 1 ? 3 : bytes == 2 ? 5 : bytes == 4 ? 10 : 20, 0};
}

Digits operand_digits(const Value& value) {
  if (!value.integer || value.type->id() == Id::INT8) return digits_of(value.type);
  return {static_cast<int>(fmt::formatted_size("{: }", *value.integer)) - 1, 0};
}

std::string plain_cast(std::string_view sql, const Type& to, bool is_try) {
  return fmt::format("{}({} AS {})", is_try ? "TRY_CAST" : "CAST", sql,
                     type_name(*to, TypeSystem::kDuckDb));
}

void refuse_type(std::string_view operation, std::string_view wanted, const Value& value) {
  refuse_interval(operation, value);
  refuse(fmt::format("{} takes {}, but has a value of type {}", operation, wanted,
                     type_name(*value.type)));
}

void refuse_interval(std::string_view operation, const Value& value) {
  if (!value.integer || is_integer(value.type)) return;
  refuse(
      fmt::format("{} takes no interval; add it to a time, as in x + INTERVAL 1 DAY", operation));
}

Type Caster::timestamp() const {
  const bool is_zoned = !connection_.database().settings().timezone.empty();
  return arrow::timestamp(arrow::TimeUnit::MICRO, is_zoned ? "UTC" : "");
}

void Caster::check_constant(const std::string& sql) const {
  try {
    connection_.execute("SELECT " + sql);
  } catch (const Error& fault) {
    if (fault.kind() != ErrorKind::kData) throw;
    refuse(fault.what());
  }
}

Value Caster::cast(const Value& value, const Type& to, bool is_try) const {
  if (value.type->Equals(to)) return value;
  Value result{cast_sql(value, to, is_try), to, value.can_fail};
  // A number may be milliseconds, which as seconds give a time too far away to compute with.
  result.can_fail |= is_number(value.type) && to->id() == Id::TIMESTAMP;
  if (is_try) return result;
  if (value.text) {
    check_constant(result.sql);
  } else if (!never_fails(value.type, to)) {
    result.can_fail = true;
  }
  return result;
}

std::string Caster::cast_sql(const Value& value, const Type& to, bool is_try) const {
  const Type& from = value.type;
  const std::string& sql = value.sql;
  if (is_null(from)) return plain_cast(sql, to);
  if (from->id() == Id::LIST && to->id() == Id::LIST) {
    const Value item = cast({"item", from->field(0)->type()}, to->field(0)->type(), is_try);
    return fmt::format("list_transform({}, lambda item: {})", sql, item.sql);
  }
  if (from->id() == Id::BINARY && is_string(to)) return fmt::format("decode({})", sql);
  if (is_atomic(from) && is_atomic(to)) {
    if (is_string(to)) return cast_to_string(sql, from);
    if (to->id() == Id::TIMESTAMP && (is_string(from) || is_time(from) || is_number(from))) {
      // A decimal number of seconds is turned into microseconds, since a double could lose some.
      const std::string time =
          is_decimal(from)
              ? fmt::format("spark_from_units({}, 1)",
                            plain_cast(fmt::format("trunc(CAST({} AS DECIMAL(38, {})) * 1000000)",
                                                   sql, digits_of(from).scale),
                                       arrow::int64(), is_try))
              : fmt::format("spark_timestamp({}, {})",
                            is_real(from) ? plain_cast(sql, arrow::float64()) : sql, is_try);
      return is_instant(*to) ? fmt::format("spark_instant({})", time) : time;
    }
    if (is_string(from)) return cast_from_string(sql, to, is_try);
    if (is_time(from) && is_time(to)) return fmt::format("spark_date({}, false)", sql);
    if (is_number(from) && is_number(to)) return cast_number(sql, from, to, is_try);
    if (is_number(from) && to->id() == Id::BOOL) return fmt::format("({} <> 0)", sql);
    if (from->id() == Id::BOOL && is_number(to)) {
      return plain_cast(plain_cast(sql, arrow::int32()), to, is_try);
    }
    if (from->id() == Id::TIMESTAMP && (is_integer(to) || to->id() == Id::DOUBLE)) {
      const std::string time = cast(value, timestamp()).sql;
      return is_integer(to)
                 ? plain_cast(fmt::format("spark_to_units({}, 1000000)", time), to, is_try)
                 : fmt::format("(spark_to_units({}, 1) / 1e6)", time);
    }
  }
  const bool means_digits = is_number(from) && to->id() == Id::DATE32;
  refuse(fmt::format("a value of type {} cannot be cast to {}{}", type_name(*from), type_name(*to),
                     means_digits ? "; write to_date(x, 'yyyyMMdd')" : ""));
}

Type Caster::common_type(const Type& a, const Type& b, bool converts_text) const {
  if (a->Equals(b) || is_null(b)) return a;
  if (is_null(a)) return b;
  if (is_number(a) && is_number(b)) return wider_number(a, b);
  if (is_time(a) && is_time(b)) {
    return a->id() == b->id() ? timestamp() : a->id() == Id::TIMESTAMP ? a : b;
  }
  if (a->id() == Id::LIST && b->id() == Id::LIST) {
    return arrow::list(common_type(a->field(0)->type(), b->field(0)->type(), converts_text));
  }
  const Type& other = is_string(a) ? b : a;
  if (converts_text && (is_string(a) || is_string(b)) && is_atomic(other)) {
    return is_integer(other) ? arrow::int64() : is_number(other) ? arrow::float64() : other;
  }
  refuse(fmt::format("this mixes the types {} and {}; CAST one to the other", type_name(*a),
                     type_name(*b)));
}

Values Caster::unified(Values values, bool converts_text) const {
  Type common = arrow::null();
  for (const Value& value : values) common = common_type(common, value.type, converts_text);
  for (Value& value : values) value = cast(value, common);
  return values;
}

}  // namespace cleave::sql::spark
