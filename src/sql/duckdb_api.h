#pragma once

// The part of DuckDB's stable C interface that cleave calls. It is declared here because the
// library is loaded on first use, and is packaged without its headers. These declarations are
// those of one release, so loading checks the library's version.

#include <cstdint>
#include <string_view>

struct ArrowArray;
struct ArrowSchema;

namespace cleave::duck {

using Index = std::uint64_t;
using State = int;  ///< Zero is success.
using Deleter = void (*)(void*);

using Config = struct ConfigTag*;
using Database = struct DatabaseTag*;
using Connection = struct ConnectionTag*;
using Prepared = struct PreparedTag*;
using Chunk = struct ChunkTag*;
using Vector = struct VectorTag*;
using Type = struct TypeTag*;
using Value = struct ValueTag*;
using ErrorData = struct ErrorDataTag*;
using ArrowOptions = struct ArrowOptionsTag*;
using ArrowTypes = struct ArrowTypesTag*;
using TableFunction = struct TableFunctionTag*;
using ScalarFunction = struct ScalarFunctionTag*;
using BindInfo = struct BindInfoTag*;
using InitInfo = struct InitInfoTag*;
using CallInfo = struct CallInfoTag*;

struct Result {
  void* words[6];
};

/// A value in a vector of text. A longer text than `bytes` has its address in the last eight.
struct String {
  std::uint32_t size;
  char bytes[12];
};

/// A value in a vector of lists or maps: the place of its items in the vector's child.
struct ListEntry {
  Index offset;
  Index size;
};

inline constexpr int kBooleanType = 1;
inline constexpr int kIntegerType = 4;
inline constexpr int kBigintType = 5;
inline constexpr int kFloatType = 10;
inline constexpr int kDoubleType = 11;
inline constexpr int kTimestampType = 12;
inline constexpr int kDateType = 13;
inline constexpr int kVarcharType = 17;
inline constexpr int kDecimalType = 19;
inline constexpr int kListType = 24;
inline constexpr int kMapType = 26;
inline constexpr int kTimestampZonedType = 31;
inline constexpr int kAnyType = 34;

/// The values of `duckdb_error_type` that cleave tells apart.
enum class ErrorType : int {  // NOLINT(performance-enum-size): it is C's enum.
  kConversion = 2,
  kBinder = 24,
  kIo = 28,
  kInterrupt = 29,
  kOutOfMemory = 33,
};

/// The most rows in a chunk.
inline constexpr std::int64_t kChunkRows = 2048;

// X(result, name without `duckdb_`, parameters)
#define CLEAVE_DUCKDB_FUNCTIONS(X)                                                           \
  X(State, create_config, (Config*))                                                         \
  X(State, set_config, (Config, const char*, const char*))                                   \
  X(void, destroy_config, (Config*))                                                         \
  X(State, open_ext, (const char*, Database*, Config, char**))                               \
  X(void, close, (Database*))                                                                \
  X(State, connect, (Database, Connection*))                                                 \
  X(void, disconnect, (Connection*))                                                         \
  X(void, interrupt, (Connection))                                                           \
  X(void, free, (void*))                                                                     \
  X(State, prepare, (Connection, const char*, Prepared*))                                    \
  X(const char*, prepare_error, (Prepared))                                                  \
  X(void, destroy_prepare, (Prepared*))                                                      \
  X(State, execute_prepared, (Prepared, Result*))                                            \
  X(State, execute_prepared_streaming, (Prepared, Result*))                                  \
  X(const char*, result_error, (Result*))                                                    \
  X(ErrorType, result_error_type, (Result*))                                                 \
  X(State, query, (Connection, const char*, Result*))                                        \
  X(void, destroy_result, (Result*))                                                         \
  X(Index, column_count, (Result*))                                                          \
  X(const char*, column_name, (Result*, Index))                                              \
  X(Type, column_logical_type, (Result*, Index))                                             \
  X(Chunk, fetch_chunk, (Result))                                                            \
  X(void, destroy_data_chunk, (Chunk*))                                                      \
  X(Index, data_chunk_get_size, (Chunk))                                                     \
  X(void, data_chunk_set_size, (Chunk, Index))                                               \
  X(Vector, data_chunk_get_vector, (Chunk, Index))                                           \
  X(Type, vector_get_column_type, (Vector))                                                  \
  X(void*, vector_get_data, (Vector))                                                        \
  X(std::uint64_t*, vector_get_validity, (Vector))                                           \
  X(void, vector_ensure_validity_writable, (Vector))                                         \
  X(void, vector_reference_vector, (Vector, Vector))                                         \
  X(void, validity_set_row_invalid, (std::uint64_t*, Index))                                 \
  X(void, vector_assign_string_element_len, (Vector, Index, const char*, Index))             \
  X(Vector, list_vector_get_child, (Vector))                                                 \
  X(Index, list_vector_get_size, (Vector))                                                   \
  X(State, list_vector_set_size, (Vector, Index))                                            \
  X(State, list_vector_reserve, (Vector, Index))                                             \
  X(Vector, struct_vector_get_child, (Vector, Index))                                        \
  X(int, get_type_id, (Type))                                                                \
  X(Type, create_list_type, (Type))                                                          \
  X(Type, create_map_type, (Type, Type))                                                     \
  X(Type, create_decimal_type, (std::uint8_t, std::uint8_t))                                 \
  X(Type, create_logical_type, (int))                                                        \
  X(void, destroy_logical_type, (Type*))                                                     \
  X(std::int64_t, get_int64, (Value))                                                        \
  X(void, destroy_value, (Value*))                                                           \
  X(const char*, error_data_message, (ErrorData))                                            \
  X(void, destroy_error_data, (ErrorData*))                                                  \
  X(void, connection_get_arrow_options, (Connection, ArrowOptions*))                         \
  X(void, destroy_arrow_options, (ArrowOptions*))                                            \
  X(ErrorData, to_arrow_schema, (ArrowOptions, Type*, const char**, Index, ArrowSchema*))    \
  X(ErrorData, data_chunk_to_arrow, (ArrowOptions, Chunk, ArrowArray*))                      \
  X(ErrorData, schema_from_arrow, (Connection, ArrowSchema*, ArrowTypes*))                   \
  X(ErrorData, data_chunk_from_arrow, (Connection, ArrowArray*, ArrowTypes, Chunk*))         \
  X(void, destroy_arrow_converted_schema, (ArrowTypes*))                                     \
  X(TableFunction, create_table_function, ())                                                \
  X(void, table_function_set_name, (TableFunction, const char*))                             \
  X(void, table_function_add_parameter, (TableFunction, Type))                               \
  X(void, table_function_set_extra_info, (TableFunction, void*, Deleter))                    \
  X(void, table_function_set_bind, (TableFunction, void (*)(BindInfo)))                      \
  X(void, table_function_set_init, (TableFunction, void (*)(InitInfo)))                      \
  X(void, table_function_set_local_init, (TableFunction, void (*)(InitInfo)))                \
  X(void, table_function_set_function, (TableFunction, void (*)(CallInfo, Chunk)))           \
  X(void, table_function_supports_projection_pushdown, (TableFunction, bool))                \
  X(State, register_table_function, (Connection, TableFunction))                             \
  X(void, destroy_table_function, (TableFunction*))                                          \
  X(void*, bind_get_extra_info, (BindInfo))                                                  \
  X(Value, bind_get_parameter, (BindInfo, Index))                                            \
  X(void, bind_add_result_column, (BindInfo, const char*, Type))                             \
  X(void, bind_set_bind_data, (BindInfo, void*, Deleter))                                    \
  X(void, bind_set_cardinality, (BindInfo, Index, bool))                                     \
  X(void, bind_set_error, (BindInfo, const char*))                                           \
  X(void*, init_get_bind_data, (InitInfo))                                                   \
  X(Index, init_get_column_count, (InitInfo))                                                \
  X(Index, init_get_column_index, (InitInfo, Index))                                         \
  X(void, init_set_init_data, (InitInfo, void*, Deleter))                                    \
  X(void, init_set_max_threads, (InitInfo, Index))                                           \
  X(void*, function_get_init_data, (CallInfo))                                               \
  X(void*, function_get_local_init_data, (CallInfo))                                         \
  X(void, function_set_error, (CallInfo, const char*))                                       \
  X(ScalarFunction, create_scalar_function, ())                                              \
  X(void, scalar_function_set_name, (ScalarFunction, const char*))                           \
  X(void, scalar_function_add_parameter, (ScalarFunction, Type))                             \
  X(void, scalar_function_set_return_type, (ScalarFunction, Type))                           \
  X(void, scalar_function_set_extra_info, (ScalarFunction, void*, Deleter))                  \
  X(void, scalar_function_set_function, (ScalarFunction, void (*)(CallInfo, Chunk, Vector))) \
  X(void*, scalar_function_get_extra_info, (CallInfo))                                       \
  X(void, scalar_function_set_error, (CallInfo, const char*))                                \
  X(State, register_scalar_function, (Connection, ScalarFunction))                           \
  X(void, destroy_scalar_function, (ScalarFunction*))

struct Api {
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CLEAVE_DECLARE(result, name, parameters) result(*name) parameters = nullptr;
  CLEAVE_DUCKDB_FUNCTIONS(CLEAVE_DECLARE)
#undef CLEAVE_DECLARE
};

/// Throws unless `version`, such as `v1.5.1`, is of the release that this file declares.
void require_known_version(std::string_view version);

/// Loads the library on the first call.
const Api& api();

/// Owns a handle, which the function `Destroy` of the interface frees.
template <typename Handle, void (*Api::*Destroy)(Handle*)>
class Owned {
 public:
  explicit Owned(Handle handle = {}) : handle_(handle) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { (api().*Destroy)(&handle_); }

  [[nodiscard]] Handle get() const { return handle_; }
  [[nodiscard]] Handle* address() { return &handle_; }

 private:
  Handle handle_;
};

using OwnedChunk = Owned<Chunk, &Api::destroy_data_chunk>;
using OwnedResult = Owned<Result, &Api::destroy_result>;
using OwnedType = Owned<Type, &Api::destroy_logical_type>;

/// Throws `fault`, if there is one, and frees it.
void check(ErrorData fault);

template <typename T>
void delete_as(void* object) {
  delete static_cast<T*>(object);
}

}  // namespace cleave::duck
