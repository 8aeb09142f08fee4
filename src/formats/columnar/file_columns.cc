#include "formats/columnar/file_columns.h"

#include <arrow/compute/cast.h>
#include <arrow/datum.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/error.h"
#include "core/strings.h"
#include "formats/name_index.h"
#include "formats/names.h"
#include "io/archive/archive.h"
#include "io/origin.h"
#include "types/time_text.h"
#include "types/time_zone.h"
#include "types/types.h"

namespace cleave::typed_input {
namespace {

// Delta lets a writer leave out the zone of an instant. As in Spark, it is then the reader's.
std::shared_ptr<arrow::Scalar> partition_time(const std::string& text, const TypePointer& type,
                                              const Options& options,
                                              std::vector<std::string>& assumptions) {
  const std::optional<TimeText> time = parse_time(text);
  std::optional<std::int64_t> micros = time ? time->micros() : std::nullopt;
  if (!micros) return nullptr;
  if (is_instant(*type) && !time->has_offset) {
    if (options.timezone.empty()) {
      assumptions.emplace_back("partition times in UTC");
    } else {
      micros = TimeZone(options.timezone).to_utc(*micros);
    }
  }
  return std::make_shared<arrow::TimestampScalar>(*micros, type);
}

std::shared_ptr<arrow::Scalar> partition_scalar(const std::optional<std::string>& text,
                                                const arrow::Field& field, const Options& options,
                                                std::vector<std::string>& assumptions) {
  if (!text) return arrow::MakeNullScalar(field.type());
  std::shared_ptr<arrow::Scalar> value;
  if (field.type()->id() == arrow::Type::TIMESTAMP) {
    value = partition_time(*text, field.type(), options, assumptions);
  } else if (field.type()->id() == arrow::Type::BINARY || is_utf8(*text)) {
    const auto cast = arrow::compute::Cast(arrow::MakeScalar(*text), field.type());
    if (cast.ok()) value = cast->scalar();
  }
  if (value) return value;
  throw Error(ErrorKind::kData,
              fmt::format("its partition value '{}' of '{}' is no valid {}", visible(*text, 60),
                          visible(field.name()), type_name(*field.type())),
              {.column = field.name()});
}

// Hive can match a file's columns to the table's by position. Before version 2, it even called them
// `_col0`, `_col1` and so on in every ORC file. Any other difference may or may not be a renaming.
void name_by_position(std::vector<FileColumn>& own, const std::vector<std::string>& wanted) {
  if (wanted.empty()) return;
  const NameIndex in_table(wanted);
  NameIndex in_file;
  for (const FileColumn& column : own) in_file.add(column.field->name());
  for (std::size_t at = 0; at < std::min(own.size(), wanted.size()); ++at) {
    const std::string& name = own[at].field->name();
    if (in_table.find(name) || in_file.find(wanted[at])) continue;
    if (name != fmt::format("_col{}", at)) {
      throw Error(ErrorKind::kData,
                  fmt::format("it has the column '{}' where the table has '{}'. If that was "
                              "renamed, rewrite the file with Hive's INSERT OVERWRITE",
                              visible(name), visible(wanted[at])));
    }
    own[at].field = own[at].field->WithName(wanted[at]);
  }
}

}  // namespace

std::vector<FileColumn> stored_columns(const arrow::FieldVector& stored) {
  std::vector<std::string> names = arrow::Schema(stored).field_names();
  names = sniffing::name_columns({&names, 1}, names.size());
  std::vector<FileColumn> columns;
  columns.reserve(stored.size());
  for (int at = 0; at < std::ssize(stored); ++at)
    columns.push_back({stored[at]->WithName(names[at]), at});
  return columns;
}

std::vector<FileColumn> columns_of(const Input& input, std::vector<FileColumn> own,
                                   const Options& options, std::vector<std::string>& assumptions) {
  const Input& file = outermost(input);
  const Origin origin = file.origin() ? *file.origin() : Origin{shared_root({file.name()})};
  name_by_position(own, origin.file_columns);
  NameIndex names;
  for (const FileColumn& column : own) names.add(column.field->name());
  if (!origin.table) {
    for (const auto& [name, text] : partition_below(origin.root, input.name())) {
      if (names.find(name)) continue;
      if (!is_utf8(name + '=' + text.value_or("")))
        throw Error(ErrorKind::kData, "the name of its partition folder is not valid UTF-8");
      names.add(name);
      const auto field = arrow::field(name, arrow::utf8());
      own.push_back({field, -1, partition_scalar(text, *field, options, assumptions)});
    }
    return own;
  }
  std::vector<FileColumn> columns;
  for (const auto& field : origin.table->fields()) {
    const auto key =
        std::ranges::find(origin.partition, field->name(), &Partition::value_type::first);
    const std::optional<std::size_t> stored = names.find(field->name());
    if (key != origin.partition.end()) {
      columns.push_back({field, -1, partition_scalar(key->second, *field, options, assumptions)});
    } else if (!stored) {  // The table gained the column after this file was written.
      columns.push_back({field, -1, arrow::MakeNullScalar(field->type())});
    } else if (holds_kind(*field->type(), ColumnKind::kOther)) {
      columns.push_back(own[*stored]);
    } else {
      columns.push_back({.field = field, .stored = own[*stored].stored, .is_cast = true});
    }
  }
  return columns;
}

}  // namespace cleave::typed_input
