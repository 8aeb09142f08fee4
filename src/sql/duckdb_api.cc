#include "sql/duckdb_api.h"

#include "core/error.h"
#include "io/shared_library.h"

namespace cleave::duck {
namespace {

Api load() {
  const SharedLibrary library("libduckdb.so", "SQL needs DuckDB 1.5");
  Api functions;
#define CLEAVE_LOAD(result, name, parameters) library.find("duckdb_" #name, functions.name);
  CLEAVE_DUCKDB_FUNCTIONS(CLEAVE_LOAD)
#undef CLEAVE_LOAD
  return functions;
}

}  // namespace

const Api& api() {
  static const Api functions = load();
  return functions;
}

void check(Fault fault) {
  if (fault == nullptr) return;
  const Owned<Fault, &Api::destroy_error_data> owned(fault);
  throw Error(ErrorKind::kData, api().error_data_message(fault));
}

}  // namespace cleave::duck
