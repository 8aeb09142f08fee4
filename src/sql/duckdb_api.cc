#include "sql/duckdb_api.h"

#include <fmt/format.h>

#include "core/error.h"
#include "io/shared_library.h"

namespace cleave::duck {
namespace {

constexpr std::string_view kRelease = "1.5";

Api load() {
  const SharedLibrary library("libduckdb.so", fmt::format("SQL needs DuckDB {}", kRelease));
  const char* (*version)() = nullptr;
  library.find("duckdb_library_version", version);
  require_known_version(version());
  Api functions;
#define CLEAVE_LOAD(result, name, parameters) library.find("duckdb_" #name, functions.name);
  CLEAVE_DUCKDB_FUNCTIONS(CLEAVE_LOAD)
#undef CLEAVE_LOAD
  return functions;
}

}  // namespace

void require_known_version(std::string_view version) {
  if (version.starts_with(fmt::format("v{}.", kRelease))) return;
  throw Error(ErrorKind::kIo,
              fmt::format("SQL needs DuckDB {0}, and libduckdb.so is {1}; install libduckdb {0}",
                          kRelease, version));
}

const Api& api() {
  static const Api functions = load();
  return functions;
}

void check(ErrorData fault) {
  if (fault == nullptr) return;
  const Owned<ErrorData, &Api::destroy_error_data> owned(fault);
  throw Error(ErrorKind::kData, api().error_data_message(fault));
}

}  // namespace cleave::duck
