#include "write/old_readers.h"

#include <arrow/adapters/orc/adapter.h>
#include <arrow/io/file.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "types/types.h"
#include "write/columnar/hive_types.h"

namespace cleave {
namespace {

constexpr const char* kOldReadersKey = "cleave.old_readers";

bool is_partition_column(const arrow::Field& field, const Options& options) {
  return std::ranges::count(options.partition_by, field.name()) > 0;
}

bool has_capitals(const std::string& name) {
  static const RE2 capital(R"(\p{Lu})");
  return RE2::PartialMatch(name, capital);
}

std::string codec_obstacle(const Options& options) {
  if (options.to != "parquet" && options.to != "orc" && options.to != "delta") {
    return fmt::format("cleave can promise that only of Parquet and ORC, not of {}", options.to);
  }
  const bool is_orc = options.to == "orc";
  if (options.compression != "zstd" && (is_orc || options.compression != "lz4")) return "";
  return fmt::format("they lack the codec {} for {}. Use snappy or gzip", options.compression,
                     is_orc ? "ORC" : "Parquet");
}

std::string name_obstacle(const std::string& name, bool is_orc) {
  const std::size_t at = name.find_first_of(is_orc ? ".,:`" : ".,: ;{}()=\t\n");
  if (at != std::string::npos) {
    return fmt::format("has '{}' in its name. Rename it{}", visible(name.substr(at, 1)),
                       is_orc || !name_obstacle(name, true).empty() ? "" : ", or write ORC");
  }
  // Our own SQL would not find the column in lower case.
  if (is_orc && has_capitals(lower_case(name))) {
    return "has a capital in its name, for which Hive shows nulls. Rename it, or write Parquet";
  }
  return "";
}

std::string timestamp_obstacle(const arrow::DataType& type, bool is_orc) {
  if (is_orc && is_instant(type)) {
    return "has timestamps with a zone, for which their ORC has no type. Write Parquet, or keep "
           "the column as text";
  }
  if (!is_orc && !is_instant(type)) {
    return "has timestamps without a zone, which they would shift by their own in Parquet. Write "
           "ORC, or name the zone with --timezone (in a contract, format.timezone)";
  }
  return "";
}

std::string type_obstacle(const arrow::DataType& type, bool is_orc, bool takes_any_time) {
  if (type.id() == arrow::Type::TIMESTAMP && !takes_any_time)
    return timestamp_obstacle(type, is_orc);
  if (type.id() == arrow::Type::STRUCT && type.num_fields() == 0) {
    return "has a struct without fields. Leave it out, or keep it as text";
  }
  if (type.id() == arrow::Type::MAP && parts_of(type)[0]->type()->num_fields() > 0) {
    return "has a map with nested keys. Cast it, or leave it out";
  }
  std::set<std::string> names;
  for (const auto& field : type.fields()) {
    const std::string& name = field->name();
    if (type.id() == arrow::Type::STRUCT &&
        (!is_hive_field_name(name) || !names.insert(lower_case(name)).second)) {
      return fmt::format(
          "has the field '{}', but their fields take only ASCII letters, digits and _, and must "
          "differ by more than case. Keep the column as text",
          visible(name));
    }
    if (std::string found = type_obstacle(*field->type(), is_orc, takes_any_time); !found.empty())
      return found;
  }
  return "";
}

std::string column_obstacle(const arrow::Field& field, const Options& options,
                            bool takes_any_time) {
  const bool is_orc = options.to == "orc";
  if (std::string found = name_obstacle(field.name(), is_orc); !found.empty()) return found;
  const auto type = columnar::in_hive_types(field.type());
  if (!type) {
    return fmt::format("is of type {}, which Hive lacks. Cast it, or leave it out",
                       visible(field.type()->ToString()));
  }
  if (options.to != "delta" && is_partition_column(field, options) && holds_timestamps(*type)) {
    return "names folders by a timestamp, which Hive cannot add. Partition by a date or by text";
  }
  return type_obstacle(*type, is_orc, takes_any_time);
}

bool has_parquet_wall_clocks(const arrow::Schema& schema, const Options& options) {
  return options.to != "orc" && std::ranges::any_of(schema.fields(), [](const auto& field) {
           return field->type()->id() == arrow::Type::TIMESTAMP && !is_instant(*field->type());
         });
}

}  // namespace

bool keeps_wall_clocks(const arrow::Schema& schema, const Options& options) {
  return options.keeps_wall_clocks && has_parquet_wall_clocks(schema, options);
}

std::string obstacle_to_old_readers(const arrow::Schema& schema, const Options& options) {
  if (std::string found = codec_obstacle(options); !found.empty()) return found;
  for (const std::string& name : options.partition_by) {
    if (options.to == "delta" || !has_capitals(name)) continue;
    return fmt::format(
        "Hive overlooks the folders of column '{}', since its name has a capital. Name it in "
        "lower case",
        visible(name));
  }
  const bool takes_any_time = keeps_wall_clocks(schema, options);
  std::set<std::string> names;
  for (const auto& field : schema.fields()) {
    const std::string found = names.insert(lower_case(field->name())).second
                                  ? column_obstacle(*field, options, takes_any_time)
                                  : "has the name of another but for its case. Rename it";
    if (!found.empty()) return fmt::format("column '{}' {}", visible(field->name()), found);
  }
  return "";
}

void refuse_for_old_readers(ErrorKind kind, std::string_view obstacle) {
  throw Error(kind, fmt::format("Hive 3.1 and Spark 3.1 could not read this: {}. If you have no "
                                "such readers, leave out --old-readers (in a contract, set "
                                "`target.old_readers: false`)",
                                obstacle));
}

void require_fit_for_old_readers(const arrow::Schema& schema, const Options& options) {
  const std::string obstacle = obstacle_to_old_readers(schema, options);
  if (!obstacle.empty()) refuse_for_old_readers(ErrorKind::kUsage, obstacle);
}

std::shared_ptr<arrow::Schema> schema_for_old_readers(const arrow::Schema& schema,
                                                      const Options& options) {
  // Only the file is checked here, so the rules for partition folders do not apply.
  Options for_file = options;
  for_file.partition_by.clear();
  require_fit_for_old_readers(schema, for_file);
  const bool is_orc = options.to == "orc";
  arrow::FieldVector fields = schema.fields();
  for (auto& field : fields) {
    field = field->WithType(columnar::in_hive_types(field->type()));
    // Hive looks ORC's columns up in lower case, and shows nulls for those that it does not find.
    if (is_orc) field = field->WithName(lower_case(field->name()));
  }
  const auto metadata =
      schema.HasMetadata() ? schema.metadata()->Copy() : arrow::key_value_metadata({}, {});
  check(metadata->Set(kOldReadersKey, "true"));
  if (!is_orc) {
    // Unless these say that very old dates are Gregorian, Spark 3 stops and Hive 4 shifts them.
    check(metadata->Set("org.apache.spark.version", "3.1.0"));
    check(metadata->Set("writer.date.proleptic", "true"));
    check(metadata->Set("writer.zone.conversion.legacy", "false"));
  }
  return arrow::schema(std::move(fields), metadata);
}

bool is_stored_otherwise_for_old_readers(const arrow::Schema& schema, const Options& options) {
  // Such a table is either refused or written without INT96.
  if (has_parquet_wall_clocks(schema, options)) return false;
  return std::ranges::any_of(schema.fields(), [&](const auto& field) {
    return !is_partition_column(*field, options) &&
           (options.to == "orc" ? has_capitals(field->name()) : holds_timestamps(*field->type()));
  });
}

bool was_written_for_old_readers(const std::string& path, std::string_view format) {
  const auto file = unwrap(arrow::io::ReadableFile::Open(path));
  const auto metadata = format == "orc" ? unwrap(unwrap(arrow::adapters::orc::ORCFileReader::Open(
                                                            file, arrow::default_memory_pool()))
                                                     ->ReadMetadata())
                                        : parquet::ReadMetaData(file)->key_value_metadata();
  return metadata && metadata->Contains(kOldReadersKey);
}

bool is_hive_field_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_'; });
}

}  // namespace cleave
