#include "table/hive/entry.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/json.h"
#include "core/strings.h"
#include "io/url.h"

namespace cleave {
namespace {

constexpr const char* kSparkProvider = "spark.sql.sources.provider";
constexpr const char* kSparkPartitionProvider = "spark.sql.partitionProvider";
constexpr const char* kSparkPath = "path";
constexpr std::string_view kSparkSchema = "spark.sql.sources.schema";

metastore::FileFormat hive_format(std::string_view format) {
  if (format == "orc") {
    return {"org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
            "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
            "org.apache.hadoop.hive.ql.io.orc.OrcSerde"};
  }
  return {"org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
          "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
          "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"};
}

// What Spark stores for a table that only it can read, so that Hive fails rather than misreads.
void make_unreadable_for_hive(metastore::Table& entry) {
  entry.columns = {{"col", "array<string>"}};
  entry.format = {"org.apache.hadoop.mapred.SequenceFileInputFormat",
                  "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
                  "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"};
}

bool is_spark_table(const metastore::Table& entry) {
  const std::string provider = lower_case(entry.parameter(kSparkProvider));
  return !provider.empty() && provider != "hive";
}

metastore::Column metastore_column(const TableColumn& column) {
  const auto as_it_is = [](const std::string& name) { return name; };
  return {lower_case(column.name), hive_type(column, with_instants(column.type), as_it_is)};
}

Json spark_field(const std::string& name, const TypePointer& type);

Json spark_type(const TypePointer& type) {
  const auto part = [&](int at) { return spark_type(parts_of(*type)[at]->type()); };
  switch (column_kind(*type)) {
    case ColumnKind::kStruct:
      return {{"type", "struct"}, {"fields", json_list(parts_of(*type), [](const auto& field) {
                                     return spark_field(field->name(), field->type());
                                   })}};
    case ColumnKind::kArray:
      return {{"type", "array"}, {"elementType", part(0)}, {"containsNull", true}};
    case ColumnKind::kMap:
      return {{"type", "map"},
              {"keyType", part(0)},
              {"valueType", part(1)},
              {"valueContainsNull", true}};
    default:
      break;
  }
  static const metastore::Parameters names_in_json = {
      {"tinyint", "byte"}, {"smallint", "short"}, {"int", "integer"}, {"bigint", "long"}};
  const std::string name = type_name(*type, TypeSystem::kHive);
  return names_in_json.contains(name) ? names_in_json.at(name) : name;
}

Json spark_field(const std::string& name, const TypePointer& type) {
  return {
      {"name", name}, {"type", spark_type(type)}, {"nullable", true}, {"metadata", Json::object()}};
}

std::string schema_key(std::string_view ending) {
  return fmt::format("{}.{}", kSparkSchema, ending);
}

// Spark takes the capitals of names from here, and for its own tables the types too. The text is
// in pieces and in ASCII, because the Metastore's database may take nothing else.
void store_spark_schema(const Json& fields, metastore::Parameters& parameters) {
  constexpr std::size_t kLongestParameter = 4000;
  const std::string text = Json{{"type", "struct"}, {"fields", fields}}.dump(-1, ' ', true);
  std::erase_if(parameters, [](const auto& old) {
    return old.first == kSparkSchema || old.first.starts_with(schema_key("part."));
  });
  std::size_t count = 0;
  for (; count * kLongestParameter < text.size(); ++count) {
    parameters[schema_key(fmt::format("part.{}", count))] =
        text.substr(count * kLongestParameter, kLongestParameter);
  }
  parameters[schema_key("numParts")] = std::to_string(count);
}

Json stored_spark_fields(const metastore::Table& entry) {
  std::string text = entry.parameter(std::string(kSparkSchema));
  for (int at = 0; entry.parameters.contains(schema_key(fmt::format("part.{}", at))); ++at)
    text += entry.parameter(schema_key(fmt::format("part.{}", at)));
  return Json::parse(text).at("fields");
}

std::vector<std::string> lower_case_names(const auto& columns) {
  std::vector<std::string> names;
  for (const auto& column : columns) names.push_back(lower_case(column.name));
  return names;
}

std::string entry_name(const metastore::Table& entry) {
  return visible(entry.database + '.' + entry.name);
}

struct HadoopPath {
  std::string scheme;  // One name for all of S3's, and `file` for a local path.
  std::string host;
  std::string port;
  std::string path;  // It ends with a slash.
};

// Unlike a URL, it has no escapes and no query.
HadoopPath hadoop_path(std::string_view text) {
  HadoopPath parts{.scheme = "file"};
  if (const std::size_t colon = text.find(':'); !text.starts_with('/') && colon != text.npos) {
    parts.scheme = text.starts_with("s3") ? "s3" : lower_case(text.substr(0, colon));
    text.remove_prefix(colon + 1);
  }
  if (text.starts_with("//")) {
    std::string_view server = text.substr(2, text.find('/', 2) - 2);
    text.remove_prefix(2 + server.size());
    server.remove_prefix(server.find('@') + 1);
    const std::size_t colon = server.find(':', server.find(']') + 1);
    parts.host = lower_case(server.substr(0, colon));
    if (colon != server.npos) parts.port = server.substr(colon + 1);
  }
  parts.path = text;
  if (!parts.path.ends_with('/')) parts.path += '/';
  return parts;
}

}  // namespace

bool is_own_entry(const metastore::Table& entry) {
  return entry.parameters.contains(std::string(kDefinitionProperty));
}

std::string location_of(const metastore::Table& entry) {
  const auto path = entry.serde_parameters.find(kSparkPath);
  return is_spark_table(entry) && path != entry.serde_parameters.end() ? path->second
                                                                       : entry.location;
}

std::string hadoop_location(const std::string& folder) {
  if (!is_remote(folder)) return "file:" + folder;
  return scheme_of(folder) == "s3" ? "s3a" + folder.substr(folder.find(':')) : folder;
}

std::optional<std::string> path_below(const std::string& folder, const std::string& location) {
  const HadoopPath top = hadoop_path(folder);
  HadoopPath inner = hadoop_path(location);
  if (top.scheme != inner.scheme) return std::nullopt;
  if (top.scheme != "file") {
    const bool has_other_port = !top.port.empty() && !inner.port.empty() && top.port != inner.port;
    if (top.host != inner.host || has_other_port) return std::nullopt;
  } else if (!inner.path.starts_with(top.path)) {
    std::error_code ignored;
    inner.path = std::filesystem::weakly_canonical(inner.path, ignored) / "";
  }
  if (!inner.path.starts_with(top.path)) return std::nullopt;
  std::string below = inner.path.substr(top.path.size());
  if (!below.empty()) below.pop_back();
  return below;
}

void require_entry_of(const std::string& folder, const metastore::Table& entry) {
  const auto refuse = [&](std::string_view what) {
    throw Error(ErrorKind::kUsage,
                fmt::format("the Metastore's {} is {}; choose another target.table",
                            entry_name(entry), what));
  };
  if (equals_ignoring_case(entry.parameter("transactional"), "true"))
    refuse("a transactional table, which only Hive may write");
  if (entry.type.ends_with("VIEW")) refuse("a view");
  if (entry.type != metastore::kExternalTable)
    refuse("a managed table, and cleave loads only into external ones");
  const std::optional<std::string> below = path_below(folder, location_of(entry));
  if (!below || (!below->empty() && !is_own_entry(entry))) {
    refuse(fmt::format("at '{}', not at '{}'", visible(location_of(entry)), visible(folder)));
  }
}

metastore::Table with_definition(metastore::Table entry, const HiveTable& table) {
  const TableShape& shape = table.shape;
  metastore::Parameters& parameters = entry.parameters;
  const bool is_delta = shape.format == kDeltaFormat;  // Its log has the columns.
  const std::vector<TableColumn> columns =
      is_delta ? std::vector<TableColumn>() : table.catalog_columns();
  std::erase_if(parameters, [](const auto& old) {
    return old.first.starts_with("spark.sql.sources.") || old.first == kSparkPartitionProvider ||
           old.first.starts_with(kDefinitionProperty);
  });
  entry.database = lower_case(table.database);
  entry.name = lower_case(table.table);
  entry.columns.clear();
  entry.partition_keys.clear();
  Json fields = Json::array();
  for (const TableColumn& column : columns) {
    const bool is_key = std::ranges::count(shape.partition_by, column.name) > 0;
    if (is_key) {
      parameters[schema_key(fmt::format("partCol.{}", entry.partition_keys.size()))] = column.name;
      parameters[schema_key("numPartCols")] = std::to_string(shape.partition_by.size());
    }
    (is_key ? entry.partition_keys : entry.columns).push_back(metastore_column(column));
    fields.push_back(spark_field(column.name, column.type));
  }
  store_spark_schema(fields, parameters);
  parameters["EXTERNAL"] = "TRUE";
  if (!is_delta)
    parameters[std::string(kDefinitionProperty)] = parameters[table.mark] = table.definition();
  entry.serde_parameters.emplace("serialization.format", "1");
  if (!is_delta && table.is_hive_table()) {
    entry.format = hive_format(shape.format);
    entry.serde_parameters.erase(kSparkPath);
  } else {
    make_unreadable_for_hive(entry);
    parameters[kSparkProvider] = shape.format;
    parameters[kSparkPartitionProvider] = "catalog";
    entry.serde_parameters[kSparkPath] = entry.location;
  }
  return entry;
}

metastore::Table with_new_columns(metastore::Table entry, const HiveTable& table) {
  const std::vector<TableColumn> all = table.catalog_columns();
  const std::span keys = std::span(all).last(table.shape.partition_by.size());
  if (entry.format.input != hive_format(table.shape.format).input ||
      lower_case_names(entry.partition_keys) != lower_case_names(keys)) {
    throw Error(ErrorKind::kUsage,
                fmt::format("the Metastore's {} has another format or other partition columns than "
                            "the table, and cleave does not change those in an entry that it did "
                            "not make",
                            entry_name(entry)));
  }
  const std::vector<std::string> known = lower_case_names(entry.columns);
  for (const TableColumn& column : std::span(all).first(all.size() - keys.size())) {
    if (std::ranges::count(known, lower_case(column.name)) > 0) continue;
    entry.columns.push_back(metastore_column(column));
    if (!is_spark_table(entry)) continue;
    Json fields = stored_spark_fields(entry);
    fields.insert(fields.end() - std::ssize(keys), spark_field(column.name, column.type));
    store_spark_schema(fields, entry.parameters);
  }
  return entry;
}

}  // namespace cleave
