#include "sql/native/registry.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "core/error.h"
#include "sql/native/function.h"

namespace cleave::sql::native {
namespace {

constexpr std::uint8_t kWidestDecimal = 38;

duck::Type create_type(int type, bool is_zoned) {
  const auto& duckdb = duck::api();
  const duck::OwnedType text(duckdb.create_logical_type(duck::kVarcharType));
  switch (type) {
    case kSparkTimestampType:
      return duckdb.create_logical_type(is_zoned ? duck::kTimestampZonedType
                                                 : duck::kTimestampType);
    case duck::kListType:
      return duckdb.create_list_type(text.get());
    case duck::kMapType:
      return duckdb.create_map_type(text.get(), text.get());
    case duck::kDecimalType:  // Any other type would change the argument's scale.
      return duckdb.create_logical_type(duck::kAnyType);
    default:
      return duckdb.create_logical_type(type);
  }
}

}  // namespace

void Registry::provide(duck::Connection connection, std::string_view statement) {
  static const RE2 call(R"(\b(spark_\w+)\()", RE2::Latin1);
  for (std::string name; RE2::FindAndConsume(&statement, call, &name);) {
    if (defined_.insert(name).second) define(connection, name);
  }
}

void Registry::define(duck::Connection connection, const std::string& name) {
  static const RE2 with_scale(R"((\w+)_([12]?\d|3[0-8]))");
  std::string stem = name;
  int scale = 0;
  RE2::FullMatch(name, with_scale, &stem, &scale);
  if (!zone_) zone_.emplace(timezone_.empty() ? "Z" : timezone_);
  const auto& duckdb = duck::api();
  for (const auto group : {json_functions(), number_functions(), pattern_functions(),
                           text_functions(), time_functions()}) {
    for (const Function& function : group) {
      if (function.name != stem) continue;
      const duck::Owned<duck::ScalarFunction, &duck::Api::destroy_scalar_function> made(
          duckdb.create_scalar_function());
      duckdb.scalar_function_set_name(made.get(), name.c_str());
      for (const int type : function.parameters) {
        const duck::OwnedType parameter(create_type(type, !timezone_.empty()));
        duckdb.scalar_function_add_parameter(made.get(), parameter.get());
      }
      const duck::OwnedType result(function.result == duck::kDecimalType
                                       ? duckdb.create_decimal_type(kWidestDecimal, scale)
                                       : create_type(function.result, !timezone_.empty()));
      duckdb.scalar_function_set_return_type(made.get(), result.get());
      duckdb.scalar_function_set_function(made.get(), function.run);
      duckdb.scalar_function_set_extra_info(made.get(), &*zone_, nullptr);
      if (duckdb.register_scalar_function(connection, made.get()) != 0) {
        throw Error(ErrorKind::kIo, fmt::format("cannot give DuckDB the function {}", name));
      }
    }
  }
}

}  // namespace cleave::sql::native
