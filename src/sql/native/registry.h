#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "sql/duckdb_api.h"
#include "types/time_zone.h"

namespace cleave::sql::native {

/// Gives one database the functions of this folder, each when it is first needed. It must outlive
/// the database's queries.
class Registry {
 public:
  /// `timezone` is empty for UTC and timestamps without a zone.
  explicit Registry(std::string timezone) : timezone_(std::move(timezone)) {}

  /// Defines the functions that `statement` calls. Their names start with `spark_`.
  void provide(duck::Connection connection, std::string_view statement);

 private:
  void define(duck::Connection connection, const std::string& name);

  std::string timezone_;
  std::optional<TimeZone> zone_;
  std::set<std::string> defined_;
};

}  // namespace cleave::sql::native
