#pragma once

// Typed pieces of DuckDB's SQL, and Spark's rules for changing their types. Every change is spelled
// out, so that DuckDB's own rules never apply.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/database.h"
#include "sql/spark/parser.h"

namespace cleave::sql::spark {

struct Value {
  std::string sql;
  Type type;
  bool can_fail = false;                ///< Some row might make it raise an error.
  std::optional<std::string> text;      ///< If it is a text literal.
  std::optional<std::int64_t> integer;  ///< If it is a whole number's literal, or an interval.
};

using Values = std::vector<Value>;

/// The value that `sql` computes from `arguments`.
Value computed(std::string sql, Type type, std::span<const Value> arguments, bool can_fail = false);

/// The SQL of `values`, with `separator` between them.
std::string joined(std::span<const Value> values, std::string_view separator = ", ");

bool is_null(const Type& type);
bool is_string(const Type& type);
bool is_integer(const Type& type);
bool is_decimal(const Type& type);
bool is_exact(const Type& type);  ///< Integer or decimal.
bool is_real(const Type& type);   ///< Float or double.
bool is_number(const Type& type);
bool is_time(const Type& type);    ///< Date or timestamp.
bool is_atomic(const Type& type);  ///< One of those above, or a boolean.

struct Digits {
  int precision;
  int scale;

  [[nodiscard]] int whole() const { return precision - scale; }
};

/// Of a decimal, or of the decimal that holds an integer type.
Digits digits_of(const Type& type);

/// The same for an operand beside a decimal, where a literal has only the digits that it needs.
Digits operand_digits(const Value& value);

/// DuckDB's own cast, without Spark's rules.
std::string plain_cast(std::string_view sql, const Type& to, bool is_try = false);

/// Refuses `value` because `operation` needs something else, which `wanted` names.
[[noreturn]] void refuse_type(std::string_view operation, std::string_view wanted,
                              const Value& value);

/// An interval can only be added to a time, or taken from one.
void refuse_interval(std::string_view operation, const Value& value);

/// Applies Spark's casts, as they are in ANSI mode.
class Caster {
 public:
  explicit Caster(Connection& connection) : connection_(connection) {}

  /// Spark's TIMESTAMP: an instant if a time zone was given, as it is in reading.
  [[nodiscard]] Type timestamp() const;

  /// Refuses a cast that Spark lacks, and a text literal that is no such value.
  [[nodiscard]] Value cast(const Value& value, const Type& to, bool is_try = false) const;

  /// Casts `values` to the type that Spark compares or chooses them in. Text becomes a number or a
  /// time only if `converts_text`.
  [[nodiscard]] Values unified(Values values, bool converts_text = true) const;

  /// Computes `sql`, which reads no column, and refuses the expression if that fails.
  void check_constant(const std::string& sql) const;

 private:
  [[nodiscard]] Type common_type(const Type& a, const Type& b, bool converts_text) const;
  [[nodiscard]] std::string cast_sql(const Value& value, const Type& to, bool is_try) const;

  Connection& connection_;
};

}  // namespace cleave::sql::spark
