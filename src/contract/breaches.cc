#include "contract/breaches.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <utility>

#include "core/strings.h"
#include "sql/provenance.h"

namespace cleave {

CheckingSink::Watcher refusing_breaches(const Table& table, const TableShape& shape,
                                        const LoadPlan& storing, CheckingSink::Watcher next) {
  FindViolation find_breach = table.violation_finder();
  if (!find_breach) return next;
  return [&shape, &storing, find_breach = std::move(find_breach),
          next = std::move(next)](const sql::Evaluated& batch) {
    const bool has_same_columns = stored_shape(*batch.rows->schema(), storing) == shape;
    if (const auto breach = has_same_columns ? find_breach(*batch.rows) : std::nullopt) {
      Place place = sql::place_of(*batch.rows, breach->row);
      place.column = breach->column;
      throw Error(ErrorKind::kRefused,
                  fmt::format("{}, line {}: {}", visible(place.file), place.line, breach->message),
                  place);
    }
    if (next) next(batch);
  };
}

}  // namespace cleave
