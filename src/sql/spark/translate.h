#pragma once

#include <string>
#include <string_view>

#include "core/error.h"
#include "sql/database.h"
#include "sql/spark/value.h"

namespace cleave::sql::spark {

/// A column with a random number for each row, which the SQL of `rand()` reads.
inline constexpr std::string_view kRowSeed = "_cleave_seed";

/// A usage error that is no mistake if the input turns out to have more columns than were known.
struct UnknownColumn final : Error {
  explicit UnknownColumn(const std::string& message, Place place = {})
      : Error(ErrorKind::kUsage, message, std::move(place)) {}
};

/// Translates a Spark expression over `columns` into DuckDB's SQL with the same result. If it
/// cannot, throws a usage error that says what to write instead.
Value translate(Connection& connection, std::string_view expression, const arrow::Schema& columns);

/// SQL that turns the column `sql` from the type `from` into the one that a table keeps it in.
/// Empty if that could change its values.
std::string stored_as(Connection& connection, const std::string& sql, const Type& from,
                      const Type& stored);

/// If `cleave sql` adds Spark's function of this name and number of arguments to DuckDB's, defines
/// it as a macro and gives the macro's name. Otherwise the name is empty.
std::string define_macro(Connection& connection, std::string_view name, std::size_t arguments);

}  // namespace cleave::sql::spark
