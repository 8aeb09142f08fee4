#include <gtest/gtest.h>

#include "io/local/scratch_folder.h"
#include "sql/database.h"

namespace cleave::sql {
namespace {

TEST(DuckDb, AnotherReleaseIsRefusedByName) {
  EXPECT_NO_THROW(duck::require_known_version("v1.5.7"));
  for (const std::string version : {"v1.4.3", "v1.50.0", "v2.0.1"}) {
    try {
      duck::require_known_version(version);
      ADD_FAILURE() << version;
    } catch (const Error& fault) {
      EXPECT_EQ(fault.what(),
                "SQL needs DuckDB 1.5, and libduckdb.so is " + version + "; install libduckdb 1.5");
    }
  }
}

TEST(DuckDb, ErrorsCarryTheirType) {
  const ScratchFolder scratch;
  Database database({.spill_folder = scratch.path(), .is_bare = true});
  Connection connection(database);
  const auto expect = [&](const std::string& query, ErrorKind kind, duck::ErrorType type) {
    try {
      connection.execute(query);
      ADD_FAILURE() << query;
    } catch (const DuckDbError& fault) {
      EXPECT_EQ(fault.kind(), kind) << query;
      EXPECT_EQ(fault.type, type) << query;
    }
  };
  expect("SELECT 'x'::INT", ErrorKind::kData, duck::ErrorType::kConversion);
  expect("SELECT missing", ErrorKind::kUsage, duck::ErrorType::kBinder);
  expect("FROM read_parquet('" + scratch.path() + "/absent')", ErrorKind::kIo,
         duck::ErrorType::kIo);
}

}  // namespace
}  // namespace cleave::sql
