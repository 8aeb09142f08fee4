// Comparisons, conditions and choices.
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "sql/quote.h"
#include "sql/spark/functions.h"

namespace cleave::sql::spark {
namespace {

Values comparable(const Call& call, Values values, bool converts_text = true) {
  for (const Value& value : values) {
    if (!is_atomic(value.type) && value.type->id() != arrow::Type::BINARY) {
      refuse_type(call.name, "numbers, text, times or booleans", value);
    }
  }
  values = call.caster.unified(std::move(values), converts_text);
  // DuckDB simplifies a comparison with a cast or a sum, and so misses its overflow. A unary plus
  // prevents that.
  for (Value& value : values) {
    if (is_number(value.type) && !value.integer) value.sql = fmt::format("(+({}))", value.sql);
  }
  return values;
}

Value apply(Builder builder, const Call& outer, std::string_view name, Values arguments) {
  Call call{outer.caster, name, std::move(arguments)};
  return builder(call);
}

}  // namespace

// Spark stops at the first operand that decides, so `b <> 0 AND a / b > 1` is safe. DuckDB promises
// that only for CASE.
Value build_logic(Call& call) {
  const Values& all = call.arguments;
  const bool is_and = call.name == "and";
  std::string sql = fmt::format("({})", joined(all, is_and ? " AND " : " OR "));
  std::size_t guarded = all.size() - 1;
  while (guarded > 0 && !all[guarded].can_fail) --guarded;
  std::string guards;
  for (std::size_t at = 0; at < guarded; ++at) {
    guards += fmt::format("WHEN {}{} THEN {} ", is_and ? "NOT " : "", all[at].sql, !is_and);
  }
  return computed(guards.empty() ? sql : fmt::format("CASE {}ELSE {} END", guards, sql),
                  arrow::boolean(), all);
}

Value build_comparison(Call& call) {
  Values& sides = call.arguments;
  // Cast an integer literal to the narrowest decimal, so that the common type keeps all of the
  // other side's decimal places.
  for (const std::size_t side : {0, 1}) {
    if (!sides[side].integer || !is_integer(sides[side].type) ||
        !is_decimal(sides[1 - side].type)) {
      continue;
    }
    sides[side] =
        call.caster.cast(sides[side], arrow::decimal128(operand_digits(sides[side]).precision, 0));
  }
  const Values both = comparable(call, sides);
  const std::string_view name = call.name == "<=>" ? "IS NOT DISTINCT FROM" : call.name;
  return computed(fmt::format("({} {} {})", both[0].sql, name, both[1].sql), arrow::boolean(),
                  both);
}

Value build_between(Call& call) {
  const Values& all = call.arguments;
  return apply(build_logic, call, "and",
               {apply(build_comparison, call, ">=", {all[0], all[1]}),
                apply(build_comparison, call, "<=", {all[0], all[2]})});
}

std::string membership(const std::string& list, const std::string& item) {
  return fmt::format("(list_contains({0}, {1}) OR nullif(list_count({0}) < len({0}), true))", list,
                     item);
}

Value build_in(Call& call) {
  const Values all = comparable(call, call.arguments);
  const std::string choices = joined(std::span(all).subspan(1));
  // DuckDB turns a long IN into a join, which computes the value outside any CASE or TRY.
  return computed(all[0].can_fail ? membership("[" + choices + "]", all[0].sql)
                                  : fmt::format("({} IN ({}))", all[0].sql, choices),
                  arrow::boolean(), all);
}

Value build_like(Call& call) {
  Values& all = call.arguments;
  const std::string escape = all.size() == 2 ? "\\" : all[2].text.value_or("");
  if (escape.size() != 1 || escape == "%" || escape == "_") {
    refuse("ESCAPE takes one ASCII character in quotes, other than % and _");
  }
  const auto folded = [&](const Value& value) {
    return call.name == "ilike" ? fmt::format("spark_lower({})", value.sql) : value.sql;
  };
  std::string pattern = folded(all[1]);
  // Without ESCAPE, DuckDB has fast paths for a prefix and a substring.
  if (!all[1].text || all[1].text->find(escape) != std::string::npos) {
    pattern = fmt::format("spark_like_pattern({}, {})", pattern, literal(escape));
    if (all[1].text) call.caster.check_constant(pattern);
    pattern += " ESCAPE " + literal(escape);
  }
  return computed(fmt::format("({} LIKE {})", folded(all[0]), pattern), arrow::boolean(), all,
                  !all[1].text);
}

// The arguments alternate between conditions and results. The last one is the ELSE.
Value build_case(Call& call) {
  const Values& all = call.arguments;
  Values results;
  for (std::size_t at = 1; at < all.size(); at += 2) results.push_back(all[at]);
  results.push_back(all.back());
  results = call.caster.unified(std::move(results));
  std::string sql = "CASE";
  for (std::size_t at = 0; at + 1 < all.size(); at += 2) {
    if (all[at].type->id() != arrow::Type::BOOL) refuse_type(call.name, "a condition", all[at]);
    sql += fmt::format(" WHEN {} THEN {}", all[at].sql, results[at / 2].sql);
  }
  return computed(fmt::format("{} ELSE {} END", sql, results.back().sql), results[0].type, results,
                  std::ranges::any_of(all, &Value::can_fail));
}

Value build_case_of(Call& call) {
  const Value subject = call.arguments[0];
  Values all(call.arguments.begin() + 1, call.arguments.end());
  for (std::size_t at = 0; at + 1 < all.size(); at += 2) {
    all[at] = apply(build_comparison, call, "=", {subject, all[at]});
  }
  return apply(build_case, call, "CASE", std::move(all));
}

Value build_nvl2(Call& call) {
  Value& tested = call.arguments[0];
  tested = {fmt::format("({} IS NOT NULL)", tested.sql), arrow::boolean(), tested.can_fail};
  return build_case(call);
}

// Also `greatest` and `least`, which skip nulls too.
Value build_coalesce(Call& call) {
  const bool compares = call.name == "greatest" || call.name == "least";
  const Values all =
      compares ? comparable(call, call.arguments, false) : call.caster.unified(call.arguments);
  return computed(fmt::format("{}({})", compares ? call.name : "coalesce", joined(all)),
                  all[0].type, all);
}

Value build_nullif(Call& call) {
  const Value equal = apply(build_comparison, call, "=", call.arguments);
  return apply(build_case, call, "nullif", {equal, {"NULL", arrow::null()}, call.arguments[0]});
}

// DuckDB 1.5's TRY returns other rows' values, or crashes, in two cases. One is that a CASE or an
// AND passes it only some rows of a batch; inside a lambda it gets a batch of its own. The other is
// that its operand is a CASE or COALESCE, so the operand is wrapped in a struct.
std::string null_on_error(std::string_view sql) {
  return fmt::format(
      "struct_extract(list_transform([0], lambda _cleave_try: TRY(struct_pack(v := {})))[1], 'v')",
      sql);
}

Value build_try(Call& call) {
  const Value& inner = call.arguments[0];
  // `can_fail` ignores rare limits, such as a pattern's number of steps, so TRY is normally kept.
  // It is dropped only around uuid(), which DuckDB's TRY refuses.
  const bool is_bare = !inner.can_fail && inner.sql.find("uuid()") != std::string::npos;
  return {is_bare ? inner.sql : null_on_error(inner.sql), inner.type};
}

}  // namespace cleave::sql::spark
