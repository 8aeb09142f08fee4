#include "sql/duckdb_api.h"

#include <arrow/config.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "core/error.h"

namespace cleave::duck {
namespace {

constexpr const char* kLibraryName = "libduckdb.so";

// RTLD_LOCAL keeps this copy apart from any other DuckDB in the process, such as Python's.
void* open_library() {
  constexpr int kFlags = RTLD_LAZY | RTLD_LOCAL;
  Dl_info arrow_library{};
  if (dladdr(reinterpret_cast<void*>(&arrow::GetBuildInfo), &arrow_library) != 0) {
    const auto beside = std::filesystem::path(arrow_library.dli_fname).parent_path() / kLibraryName;
    if (void* library = dlopen(beside.c_str(), kFlags)) return library;
  }
  if (void* library = dlopen(kLibraryName, kFlags)) return library;
  throw Error(ErrorKind::kIo,
              fmt::format("SQL needs DuckDB 1.5, and {} cannot be loaded; install libduckdb",
                          kLibraryName));
}

void* find_function(void* library, const char* name) {
  if (void* function = dlsym(library, name)) return function;
  throw Error(ErrorKind::kIo, fmt::format("{} lacks {}; SQL needs DuckDB 1.5", kLibraryName, name));
}

Api load() {
  void* library = open_library();
  Api functions;
#define CLEAVE_LOAD(result, name, parameters) \
  functions.name =                            \
      reinterpret_cast<decltype(functions.name)>(find_function(library, "duckdb_" #name));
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
