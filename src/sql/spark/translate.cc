#include "sql/spark/translate.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "core/strings.h"
#include "sql/quote.h"
#include "sql/spark/functions.h"

namespace cleave::sql::spark {
namespace {

// Some functions repeat an argument, so the SQL can double with each level.
constexpr std::size_t kLongestSql = 4 << 20;

class ExpressionTranslator {
 public:
  ExpressionTranslator(Connection& connection, const arrow::Schema& columns)
      : caster_(connection), columns_(columns) {}

  [[nodiscard]] Value translate(const Node& node) const {
    switch (node.kind) {
      case Node::kColumn:
        return column(node.text);
      case Node::kDoubleQuoted:
        if (find_field(columns_.fields(), node.text) >= 0) {
          refuse(
              fmt::format("\"{0}\" is text in Spark and a column elsewhere; write `{0}` for the "
                          "column, or '{0}' for the text",
                          visible(node.text)));
        }
        [[fallthrough]];
      case Node::kText:
      case Node::kRawText:
        return {.sql = literal(node.text), .type = arrow::utf8(), .text = node.text};
      case Node::kLiteral:
        return constant(node);
      case Node::kCast:
        return caster_.cast(translate(node.arguments[0]), in_session(node.type),
                            node.text == "try_cast");
      case Node::kCall:
        break;
    }
    Value value = call(node);
    if (value.sql.size() > kLongestSql) {
      refuse("this expression is too large; give its parts names in `derive`");
    }
    return value;
  }

 private:
  [[nodiscard]] Value column(const std::string& name) const {
    if (const int at = find_field(columns_.fields(), name); at >= 0) {
      const auto& field = columns_.field(at);
      const bool is_encoded = field->type()->id() == arrow::Type::DICTIONARY;
      return {identifier(field->name()), is_encoded ? arrow::utf8() : field->type()};
    }
    if (is_among(lower_case(name), "current_date current_timestamp")) {
      return call({Node::kCall, lower_case(name)});
    }
    throw UnknownColumn(fmt::format("there is no column '{}'; the nearest is '{}'", visible(name),
                                    visible(nearest(name, columns_.field_names()))));
  }

  static Value constant(const Node& node) {
    Value value{node.text, node.type};
    if (is_number(node.type)) value.sql = plain_cast(literal(node.text), node.type);
    if (is_integer(node.type) || !is_atomic(node.type)) value.integer = std::stoll(node.text);
    return value;
  }

  [[nodiscard]] Type in_session(const Type& type) const {
    return is_instant(*caster_.timestamp()) ? with_instants(type) : type;
  }

  [[nodiscard]] Value call(const Node& node) const {
    const Function& function = *find_function(node.text, node.arguments.size());
    Call call{caster_, node.text};
    bool has_instant = false;
    for (const Node& argument : node.arguments) {
      const std::size_t place = call.arguments.size();
      const Value& value = call.arguments.emplace_back(translate(argument));
      if (!is_among(node.text, "+ -")) refuse_interval(node.text, value);
      has_instant |= function.parameter(place) == "timestamp" && is_instant(*value.type);
      fit_argument(call, place, function.parameter(place));
    }
    if (function.builder != nullptr) return function.builder(call);
    std::vector<std::string> arguments;
    for (const Value& value : call.arguments) arguments.push_back(value.sql);
    const std::string_view type = function.result.substr(0, function.result.find('!'));
    const Value result = computed(function.sql_for(arguments), in_session(parse_type(type)),
                                  call.arguments, function.result.ends_with('!'));
    // A timestamp that is made from an instant stays one.
    return has_instant && type == "timestamp" ? caster_.cast(result, with_instants(result.type))
                                              : result;
  }

  Caster caster_;
  const arrow::Schema& columns_;
};

}  // namespace

Value translate(Connection& connection, std::string_view expression, const arrow::Schema& columns) {
  const Node tree = parse(expression);
  Value value = ExpressionTranslator(connection, columns).translate(tree);
  refuse_interval("a contract", value);
  // DuckDB forgets the type of a call that it knows to be null.
  if (tree.kind != Node::kColumn) value.sql = plain_cast(value.sql, value.type);
  return value;
}

std::string stored_as(Connection& connection, const std::string& sql, const Type& from,
                      const Type& stored) {
  if (from->id() == arrow::Type::INT64 && stored->id() == arrow::Type::DOUBLE) {
    return fmt::format("spark_exact_double({})", sql);
  }
  const bool keeps_value =
      (is_number(from) && stored->id() == arrow::Type::DOUBLE) ||
      (is_exact(from) && is_exact(stored) && digits_of(stored).scale >= digits_of(from).scale) ||
      (from->id() == arrow::Type::DATE32 && stored->id() == arrow::Type::TIMESTAMP &&
       !is_instant(*stored));
  if (!keeps_value) return "";
  return is_time(from) ? fmt::format("CAST({} AS TIMESTAMP)", sql)
                       : Caster(connection).cast({sql, from}, stored).sql;
}

}  // namespace cleave::sql::spark
