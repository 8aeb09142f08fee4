// Column types. They travel as Arrow types, and become names only where they leave cleave.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

using TypePointer = std::shared_ptr<arrow::DataType>;

inline constexpr int kMostDecimalDigits = 38;

/// A new kind does not compile until types.cc has its Arrow type and its name in every system.
enum class ColumnKind : std::uint8_t {
  kNull,
  kBoolean,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat,
  kDouble,
  kDecimal,
  kString,
  kBinary,
  kDate,
  kTime,
  kTimestamp,  ///< Without a zone.
  kInstant,    ///< A timestamp with a zone.
  kArray,
  kMap,
  kStruct,
  kOther,  ///< Any other type that SQL or a caller can make, such as an interval. It stays last.
};

/// Who reads a type's name.
enum class TypeSystem : std::uint8_t {
  kCleave,  ///< Options, contracts and messages, where both kinds of timestamp have one name.
  kStored,  ///< A table's history.
  kSpark,   ///< A Spark session, whatever its settings.
  kHive,    ///< A catalog. Only Spark's own tables in it can have `timestamp_ntz`.
  kDelta,   ///< Delta's log, which spells the parts of nested types in JSON.
  kDuckDb,
  kMysql,
};

/// A dictionary has the kind of its values.
ColumnKind column_kind(const arrow::DataType& type);

/// Whether `type` or a part of it, at any depth, is of this kind.
bool holds_kind(const arrow::DataType& type, ColumnKind kind);
bool holds_timestamps(const arrow::DataType& type);  ///< With a zone or without.
bool is_instant(const arrow::DataType& type);

/// An array's item, a map's key and value, or a struct's fields.
const arrow::FieldVector& parts_of(const arrow::DataType& type);

/// The place of the field called `name`, or else of the first that differs only in case, or -1.
int find_field(const arrow::FieldVector& fields, std::string_view name);

/// An array, map or struct like `type`, with these parts. Any other type is returned as it is.
TypePointer with_parts(const TypePointer& type, const arrow::FieldVector& parts);

/// `type` with each part of this kind, at any depth, replaced by what `change` makes of it.
TypePointer replace_kind(const TypePointer& type, ColumnKind kind,
                         const std::function<TypePointer(const TypePointer&)>& change);

/// `type` with all its timestamps in UTC.
TypePointer with_instants(const TypePointer& type);

/// `type`, whose timestamps have a zone just where their counterparts in `model` have one. Those
/// without a counterpart stay as they are, and `model` may be null.
TypePointer with_zones_of(const TypePointer& model, const TypePointer& type);

using FieldSpeller = std::function<std::string(const std::string& name)>;

/// The name of `type` in `system`, or nothing if that lacks the type or a part of it.
/// `spell_field` takes the place of the system's own way to quote the fields of a struct.
std::optional<std::string> find_type_name(TypeSystem system, const arrow::DataType& type,
                                          const FieldSpeller& spell_field = nullptr);

/// The same where there is always a name, if only Arrow's. Hive and Delta may have none, which
/// gives an empty name.
std::string type_name(const arrow::DataType& type, TypeSystem system = TypeSystem::kCleave);

/// The type without parts that `system` calls `name`, or null.
TypePointer scalar_type_named(TypeSystem system, std::string_view name);

/// Reads a type that a user declares, such as `decimal(12,2)` or `map<string,int>`. Throws a usage
/// error. A `timestamp` comes back zoneless; the text decides whether it stays so.
TypePointer parse_type(std::string_view name);

/// The same for a type in a Spark job's schema, where `timestamp` is an instant. Small integers
/// come back as `int`, which NativeVector.java narrows.
TypePointer parse_spark_type(std::string_view name);

/// The same for a column of a Hive table, where `timestamp` is an instant. Null if cleave lacks it.
TypePointer parse_hive_type(std::string_view name);

/// Reads a name of `kStored`. An unknown name gives a type of kind `kOther` that keeps the name.
TypePointer parse_stored_type(std::string_view name);

/// Throws a usage error for a type that no delimited field can have.
void refuse_unless_flat(const arrow::DataType& type);

struct DeclaredColumn {
  std::string name;
  TypePointer type;
};

/// Reads `name:type,...`, or Spark's `name type, ...`. Backticks protect a name.
std::vector<DeclaredColumn> parse_schema(std::string_view text);

}  // namespace cleave
