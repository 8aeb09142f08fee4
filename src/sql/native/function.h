#pragma once

// Turns a plain C++ function of one row's values into a function that DuckDB calls on vectors.
// A null argument gives null, an empty `std::optional` is null, and an exception fails the query.

#include <arrow/util/decimal.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/cached.h"
#include "sql/duckdb_api.h"
#include "types/time_zone.h"

namespace cleave::sql::native {

using Text = std::string_view;
using Texts = std::vector<Text>;  ///< An array of text. As an argument, it is without its nulls.
using TextMap = std::vector<std::pair<Text, std::optional<Text>>>;

/// A date, as days since 1970.
enum class Day : std::int32_t {};

// These three count microseconds since 1970.
enum class WallClock : std::int64_t {};  ///< DuckDB's TIMESTAMP.
enum class Instant : std::int64_t {};    ///< DuckDB's TIMESTAMPTZ.
/// Spark's TIMESTAMP. It is an instant if a time zone was given, and else a wall clock in UTC.
enum class Timestamp : std::int64_t {};

/// The digits of a DECIMAL(38, s). A function that gives one is called as `name_s`.
using Unscaled = arrow::Decimal128;

/// The number of items in an array or map of any type.
enum class ItemCount : std::int32_t {};

/// DuckDB's TIMESTAMPTZ if a time zone was given, and else its TIMESTAMP.
inline constexpr int kSparkTimestampType = -1;

struct Function {
  std::string_view name;  ///< Several may have one name, if their parameters differ.
  std::vector<int> parameters;
  int result = 0;
  void (*run)(duck::CallInfo, duck::Chunk, duck::Vector) = nullptr;
};

std::span<const Function> json_functions();
std::span<const Function> number_functions();
std::span<const Function> pattern_functions();
std::span<const Function> text_functions();
std::span<const Function> time_functions();

/// Gives DuckDB all overloads of the function `name`. `zone` must outlive the database's queries.
/// Without `is_zoned`, Spark's timestamps have no zone.
void define_function(duck::Connection connection, const std::string& name, TimeZone& zone,
                     bool is_zoned);

/// As Java's `Double.toString` and `Float.toString`: `1.0`, `1.0E7`, `NaN`.
template <typename Real>
std::string java_text(Real value);

/// As Java's `String.trim`, which drops spaces and control characters.
constexpr std::string_view java_trim(std::string_view text) {
  const auto is_space = [](unsigned char c) { return c <= ' '; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Throws a data error: this row's value cannot be computed.
[[noreturn]] void fail(const std::string& why);
[[noreturn]] void fail_cast(Text text, Text type);

/// What a cast from text gives for `value`, which is empty if `text` is no `type`.
template <typename T>
std::optional<T> cast_result(std::optional<T> value, Text text, bool is_try, Text type) {
  if (!value && !is_try) fail_cast(text, type);
  return value;
}

/// Reads and writes the rows of one of DuckDB's vectors.
class Vector {
 public:
  explicit Vector(duck::Vector handle);

  [[nodiscard]] bool is_null(duck::Index row) const {
    return validity_ != nullptr && (validity_[row / 64] >> (row % 64) & 1) == 0;
  }

  template <typename T>
  [[nodiscard]] T get(duck::Index row) const {
    T value;
    std::memcpy(static_cast<void*>(&value), data_ + row * sizeof(T), sizeof(T));
    return value;
  }

  template <typename T>
  void set(duck::Index row, const T& value) {
    std::memcpy(data_ + row * sizeof(T), &value, sizeof(T));
  }

  template <typename T>
  void set(duck::Index row, const std::optional<T>& value) {
    value ? set(row, *value) : set_null(row);
  }

  void set(duck::Index row, Text text);
  void set(duck::Index row, const std::string& text) { set(row, Text(text)); }
  void set(duck::Index row, const Texts& texts);
  void set(duck::Index row, const TextMap& entries);
  void set_null(duck::Index row);

 private:
  /// Makes room for the items of a list or map, and says where the first goes.
  duck::Index add_items(duck::Index row, duck::Index count);

  duck::Vector handle_;
  char* data_;
  std::uint64_t* validity_;
};

template <>
inline Text Vector::get<Text>(duck::Index row) const {
  const auto& text = reinterpret_cast<const duck::String*>(data_)[row];
  const char* bytes = text.bytes;
  if (text.size > sizeof text.bytes) std::memcpy(&bytes, text.bytes + 4, sizeof bytes);
  return {bytes, text.size};
}
template <>
Texts Vector::get<Texts>(duck::Index row) const;
template <>
ItemCount Vector::get<ItemCount>(duck::Index row) const;

// clang-format off
template <typename T> inline constexpr int kTypeOf = kTypeOf<typename T::value_type>;  // optional
template <> inline constexpr int kTypeOf<bool> = duck::kBooleanType;
template <> inline constexpr int kTypeOf<std::int32_t> = duck::kIntegerType;
template <> inline constexpr int kTypeOf<std::int64_t> = duck::kBigintType;
template <> inline constexpr int kTypeOf<float> = duck::kFloatType;
template <> inline constexpr int kTypeOf<double> = duck::kDoubleType;
template <> inline constexpr int kTypeOf<Unscaled> = duck::kDecimalType;
template <> inline constexpr int kTypeOf<Text> = duck::kVarcharType;
template <> inline constexpr int kTypeOf<std::string> = duck::kVarcharType;
template <> inline constexpr int kTypeOf<Texts> = duck::kListType;
template <> inline constexpr int kTypeOf<TextMap> = duck::kMapType;
template <> inline constexpr int kTypeOf<ItemCount> = duck::kAnyType;
template <> inline constexpr int kTypeOf<Day> = duck::kDateType;
template <> inline constexpr int kTypeOf<WallClock> = duck::kTimestampType;
template <> inline constexpr int kTypeOf<Instant> = duck::kTimestampZonedType;
template <> inline constexpr int kTypeOf<Timestamp> = kSparkTimestampType;
// clang-format on

template <auto F, typename... Parameters, std::size_t... At>
void for_each_row(duck::CallInfo info, duck::Chunk arguments, duck::Vector out,
                  std::index_sequence<At...> /*places*/) {
  try {
    const auto& zone =
        *static_cast<const TimeZone*>(duck::api().scalar_function_get_extra_info(info));
    const Vector columns[] = {Vector(duck::api().data_chunk_get_vector(arguments, At))...};
    Vector result(out);
    for (duck::Index row = 0, rows = duck::api().data_chunk_get_size(arguments); row < rows;
         ++row) {
      if ((columns[At].is_null(row) || ...)) {
        result.set_null(row);
      } else {
        result.set(row, F(zone, columns[At].template get<Parameters>(row)...));
      }
    }
  } catch (const std::exception& fault) {
    duck::api().scalar_function_set_error(info, fault.what());
  }
}

template <auto F, typename Result, typename... Parameters>
Function describe(Text name, Result (* /*function*/)(const TimeZone&, Parameters...)) {
  return {name,
          {kTypeOf<std::remove_cvref_t<Parameters>>...},
          kTypeOf<Result>,
          [](duck::CallInfo info, duck::Chunk arguments, duck::Vector out) {
            for_each_row<F, std::remove_cvref_t<Parameters>...>(
                info, arguments, out, std::index_sequence_for<Parameters...>());
          }};
}

template <auto F, typename Result, typename... Parameters>
Function describe(Text name, Result (* /*function*/)(Parameters...)) {
  constexpr auto kWithZone = +[](const TimeZone&, Parameters... values) { return F(values...); };
  return describe<kWithZone>(name, kWithZone);
}

/// `F` as DuckDB's function `name`. If its first parameter is a `TimeZone`, it gets the query's.
template <auto F>
Function function(Text name) {
  return describe<F>(name, F);
}

}  // namespace cleave::sql::native
