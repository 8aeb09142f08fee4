#include "types/types.h"

#include <arrow/extension/opaque.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "core/strings.h"

namespace cleave {
namespace {

constexpr const char* kLacks = nullptr;  // The system has no such type.
constexpr const char* kArrows = "";      // It goes by Arrow's name for the type.

// One kind in every system. A name has `{}` for each parameter or part.
struct KindSpellings {
  // Without defaults, so that leaving one out does not compile.
  KindSpellings(TypePointer example, const char* cleave, const char* stored, const char* spark,
                const char* hive, const char* delta, const char* duckdb, const char* mysql)
      : arrow(std::move(example)), names{cleave, stored, spark, hive, delta, duckdb, mysql} {}

  TypePointer arrow;                 // For a kind with parameters or parts, any example.
  std::array<const char*, 7> names;  // By `TypeSystem`.
};

KindSpellings spell_kind(ColumnKind kind) {
  using enum ColumnKind;
  using namespace arrow;
  // clang-format off
  switch (kind) {
    //                       Arrow      cleave     stored     Spark       Hive        Delta      DuckDB       MySQL
    case kNull:      return {null(),    "null",    "null",    "void",     kLacks,     kLacks,    "INTEGER",   "LONGTEXT"};
    case kBoolean:   return {boolean(), "boolean", "boolean", "boolean",  "boolean",  "boolean", "BOOLEAN",   "BOOLEAN"};
    case kInt8:      return {int8(),    "int8",    "int8",    "tinyint",  "tinyint",  "byte",    "TINYINT",   "BIGINT"};
    case kInt16:     return {int16(),   "int16",   "int16",   "smallint", "smallint", "short",   "SMALLINT",  "BIGINT"};
    case kInt32:     return {int32(),   "int",     "int",     "int",      "int",      "integer", "INTEGER",   "BIGINT"};
    case kInt64:     return {int64(),   "long",    "long",    "long",     "bigint",   "long",    "BIGINT",    "BIGINT"};
    case kUInt8:     return {uint8(),   "uint8",   "uint8",   "smallint", "smallint", kLacks,    "UTINYINT",  "BIGINT"};
    case kUInt16:    return {uint16(),  "uint16",  "uint16",  "int",      "int",      kLacks,    "USMALLINT", "BIGINT"};
    case kUInt32:    return {uint32(),  "uint32",  "uint32",  "long",     "bigint",   kLacks,    "UINTEGER",  "BIGINT"};
    case kUInt64:    return {uint64(),  "uint64",  "uint64",  "decimal(20,0)", "decimal(20,0)", kLacks, "UBIGINT", "BIGINT UNSIGNED"};
    case kFloat:     return {float32(), "float",   "float",   "float",    "float",    "float",   "FLOAT",     "DOUBLE"};
    case kDouble:    return {float64(), "double",  "double",  "double",   "double",   "double",  "DOUBLE",    "DOUBLE"};
    case kString:    return {utf8(),    "string",  "string",  "string",   "string",   "string",  "VARCHAR",   "LONGTEXT"};
    case kBinary:    return {binary(),  "binary",  "binary",  "binary",   "binary",   "binary",  "BLOB",      "LONGBLOB"};
    case kDate:      return {date32(),  "date",    "date",    "date",     "date",     "date",    "DATE",      "DATE"};
    case kOther:     return {nullptr,   kArrows,   kArrows,   kArrows,    kLacks,     kLacks,    kArrows,     "LONGTEXT"};
    case kTime:      return {time64(TimeUnit::MICRO),
                                        kArrows,   kArrows,   kArrows,    kLacks,     kLacks,    "TIME",      "TIME(6)"};
    case kTimestamp: return {timestamp(TimeUnit::MICRO),
                             "timestamp", "timestamp", "timestamp_ntz", "timestamp_ntz", "timestamp_ntz", "TIMESTAMP", "DATETIME(6)"};
    case kInstant:   return {timestamp(TimeUnit::MICRO, "UTC"),
                             "timestamp", "timestamp_utc", "timestamp_ltz", "timestamp", "timestamp", "TIMESTAMPTZ", "DATETIME(6)"};
    case kDecimal:   return {decimal128(10, 0),
                             "decimal({},{})", "decimal({},{})", "decimal({},{})", "decimal({},{})", "decimal({},{})", "DECIMAL({},{})", "DECIMAL({},{})"};
    case kArray:     return {list(utf8()),
                             "array<{}>", "array<{}>", "array<{}>", "array<{}>", "array", "{}[]", "LONGTEXT"};
    case kMap:       return {map(utf8(), utf8()),
                             "map<{}>", "map<{}>", "map<{}>", "map<{}>", "map", "MAP({})", "LONGTEXT"};
    case kStruct:    return {struct_(FieldVector()),
                             "struct<{}>", "struct<{}>", "struct<{}>", "struct<{}>", "struct", "STRUCT({})", "LONGTEXT"};
  }
  // clang-format on
  __builtin_unreachable();
}

// By `ColumnKind`.
const std::vector<KindSpellings>& all_kinds() {
  static const std::vector<KindSpellings> kinds = [] {
    std::vector<KindSpellings> all;
    for (int kind = 0; kind <= static_cast<int>(ColumnKind::kOther); ++kind) {
      all.push_back(spell_kind(static_cast<ColumnKind>(kind)));
    }
    return all;
  }();
  return kinds;
}

const arrow::DataType& without_dictionary(const arrow::DataType& type) {
  if (type.id() != arrow::Type::DICTIONARY) return type;
  return without_dictionary(*static_cast<const arrow::DictionaryType&>(type).value_type());
}

// What stands before the type of a struct's field.
std::string field_label(TypeSystem system, const std::string& name) {
  const auto is_plain = [](char c) { return is_alnum(c) || c == '_'; };
  switch (system) {
    case TypeSystem::kCleave:
    case TypeSystem::kStored:
      if (!name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_plain)) {
        return name + ':';
      }
      [[fallthrough]];
    case TypeSystem::kSpark:
    case TypeSystem::kHive:
      return enclosed(name, '`') + ':';
    case TypeSystem::kDuckDb:
      return enclosed(name, '"') + ' ';
    case TypeSystem::kDelta:
    case TypeSystem::kMysql:
      break;  // Their names of types show no fields.
  }
  return "";
}

}  // namespace

ColumnKind column_kind(const arrow::DataType& type) {
  const arrow::DataType& values = without_dictionary(type);
  if (values.id() == arrow::Type::TIMESTAMP) {
    return is_instant(values) ? ColumnKind::kInstant : ColumnKind::kTimestamp;
  }
  const auto found = std::ranges::find_if(all_kinds(), [&](const KindSpellings& kind) {
    return !kind.arrow || kind.arrow->id() == values.id();
  });
  return static_cast<ColumnKind>(found - all_kinds().begin());
}

bool holds_kind(const arrow::DataType& type, ColumnKind kind) {
  return column_kind(type) == kind || std::ranges::any_of(parts_of(type), [&](const auto& part) {
           return holds_kind(*part->type(), kind);
         });
}

bool holds_timestamps(const arrow::DataType& type) {
  return holds_kind(type, ColumnKind::kTimestamp) || holds_kind(type, ColumnKind::kInstant);
}

bool is_instant(const arrow::DataType& type) {
  return type.id() == arrow::Type::TIMESTAMP &&
         !static_cast<const arrow::TimestampType&>(type).timezone().empty();
}

const arrow::FieldVector& parts_of(const arrow::DataType& type) {
  return type.id() == arrow::Type::MAP ? type.field(0)->type()->fields() : type.fields();
}

int find_field(const arrow::FieldVector& fields, std::string_view name) {
  int found = -1;
  for (int at = 0; at < std::ssize(fields); ++at) {
    if (fields[at]->name() == name) return at;
    if (found < 0 && equals_ignoring_case(fields[at]->name(), name)) found = at;
  }
  return found;
}

TypePointer with_parts(const TypePointer& type, const arrow::FieldVector& parts) {
  if (type->id() == arrow::Type::LIST) return arrow::list(parts[0]);
  if (type->id() == arrow::Type::STRUCT) return arrow::struct_(parts);
  if (type->id() != arrow::Type::MAP) return type;
  const bool is_sorted = static_cast<const arrow::MapType&>(*type).keys_sorted();
  return std::make_shared<arrow::MapType>(parts[0], parts[1], is_sorted);
}

TypePointer replace_kind(const TypePointer& type, ColumnKind kind,
                         const std::function<TypePointer(const TypePointer&)>& change) {
  if (column_kind(*type) == kind) return change(type);
  arrow::FieldVector parts = parts_of(*type);
  for (auto& part : parts) part = part->WithType(replace_kind(part->type(), kind, change));
  return with_parts(type, parts);
}

TypePointer with_instants(const TypePointer& type) {
  return replace_kind(type, ColumnKind::kTimestamp, [](const TypePointer& /*zoneless*/) {
    return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  });
}

TypePointer with_zones_of(const TypePointer& model, const TypePointer& type) {
  if (!model || model->id() != type->id()) return type;
  if (type->id() == arrow::Type::TIMESTAMP) {
    return arrow::timestamp(arrow::TimeUnit::MICRO, is_instant(*model) ? "UTC" : "");
  }
  arrow::FieldVector parts = parts_of(*type);
  for (int at = 0; at < std::ssize(parts); ++at) {
    const int place =
        type->id() == arrow::Type::STRUCT ? find_field(model->fields(), parts[at]->name()) : at;
    if (place < 0) continue;
    parts[at] =
        parts[at]->WithType(with_zones_of(parts_of(*model)[place]->type(), parts[at]->type()));
  }
  return with_parts(type, parts);
}

std::optional<std::string> find_type_name(TypeSystem system, const arrow::DataType& type,
                                          const FieldSpeller& spell_field) {
  const arrow::DataType& values = without_dictionary(type);
  const ColumnKind kind = column_kind(values);
  const char* name = all_kinds()[static_cast<int>(kind)].names[static_cast<int>(system)];
  if (name == kLacks) return std::nullopt;
  if (std::string_view(name) == kArrows) {
    const auto* unknown = dynamic_cast<const arrow::extension::OpaqueType*>(&values);
    return unknown != nullptr ? std::string(unknown->type_name()) : values.ToString();
  }
  if (kind == ColumnKind::kDecimal) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(values);
    return fmt::format(fmt::runtime(name), decimal.precision(), decimal.scale());
  }
  std::vector<std::string> parts;
  for (const auto& part : parts_of(values)) {
    const std::optional<std::string> inner = find_type_name(system, *part->type(), spell_field);
    if (!inner) return std::nullopt;
    const std::string label = kind != ColumnKind::kStruct ? ""
                              : spell_field               ? spell_field(part->name()) + ':'
                                                          : field_label(system, part->name());
    parts.push_back(label + *inner);
  }
  return fmt::format(fmt::runtime(name), fmt::join(parts, ","));
}

std::string type_name(const arrow::DataType& type, TypeSystem system) {
  return find_type_name(system, type).value_or("");
}

TypePointer scalar_type_named(TypeSystem system, std::string_view name) {
  static const RE2 decimal(R"(decimal\((\d+), *(\d+)\))");
  int precision = 0;
  int scale = 0;
  if (name.starts_with("decimal") && RE2::FullMatch(name, decimal, &precision, &scale)) {
    return arrow::Decimal128Type::Make(precision, scale).ValueOr(nullptr);
  }
  for (const auto& [type, names] : all_kinds()) {
    const char* own = names[static_cast<int>(system)];
    if (!type || arrow::is_nested(type->id()) || own == kLacks) continue;
    if (name == (std::string_view(own) == kArrows ? type->ToString() : own)) return type;
  }
  return nullptr;
}

}  // namespace cleave
