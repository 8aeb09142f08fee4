// How the log spells values: those of partitions, and the bounds of a file's columns.
#include "table/delta/values.h"

#include <arrow/util/decimal.h>
#include <arrow/util/value_parsing.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "io/url.h"
#include "table/json.h"
#include "write/partitioned.h"

namespace cleave::delta {
namespace {

using Micros = std::chrono::sys_time<std::chrono::microseconds>;
using Text = std::optional<std::string>;

constexpr int kColumnsWithStatistics = 32;  // Delta's own default.

// Readers differ on years that are not of four digits.
Text date_text(std::chrono::sys_days day) {
  using std::chrono::year;
  if (day < std::chrono::sys_days(year(1) / 1 / 1)) return std::nullopt;
  if (day > std::chrono::sys_days(year(9999) / 12 / 31)) return std::nullopt;
  const std::chrono::year_month_day date(day);
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

template <typename Unit>
Text time_text(std::chrono::sys_time<Unit> time, char separator, bool zoned) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const Text date = date_text(day);
  if (!date) return std::nullopt;
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{}{}{:02}:{:02}:{:02}.{:0{}}{}", *date, separator, clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count(),
                     clock.fractional_width, zoned ? "Z" : "");
}

// Without an exponent, which Arrow would use for a small one.
std::string decimal_text(const arrow::Decimal128& value, int scale) {
  std::string digits = arrow::Decimal128(arrow::Decimal128::Abs(value)).ToIntegerString();
  if (scale > 0) {
    digits = fmt::format("{:0>{}}", digits, scale + 1);
    digits.insert(digits.size() - scale, ".");
  }
  return value.IsNegative() ? '-' + digits : digits;
}

template <typename ArrowType>
Text real_text(const std::string& text) {
  typename ArrowType::c_type value = 0;
  if (!arrow::internal::ParseValue<ArrowType>(text.data(), text.size(), &value)) return {};
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return fmt::to_string(value);
}

Text partition_text(const std::string& text, const std::string& type) {
  if (type == "float") return real_text<arrow::FloatType>(text);
  if (type == "double") return real_text<arrow::DoubleType>(text);
  if (type.starts_with("timestamp")) {
    std::int64_t micros = 0;
    if (!arrow::internal::ParseTimestampISO8601(text.data(), text.size(), arrow::TimeUnit::MICRO,
                                                &micros)) {
      return std::nullopt;
    }
    const bool zoned = type == "timestamp_utc";
    return time_text(Micros(Micros::duration(micros)), zoned ? 'T' : ' ', zoned);
  }
  static const RE2 decimal(R"(decimal\(\d+,(\d+)\))");
  if (int scale = 0; RE2::FullMatch(type, decimal, &scale)) {
    arrow::Decimal128 value;
    std::int32_t written = 0;
    if (!arrow::Decimal128::FromString(text, &value, nullptr, &written).ok()) return std::nullopt;
    return decimal_text(written == scale ? value : unwrap(value.Rescale(written, scale)), scale);
  }
  return text;
}

std::string partition_value(const std::string& text, const std::string& column,
                            const TableShape& shape) {
  const auto found = std::ranges::find(shape.columns, column, &TableColumn::name);
  const Text value = found == shape.columns.end() ? Text() : partition_text(text, found->type);
  if (value && !value->empty()) return *value;
  throw Error(ErrorKind::kData,
              fmt::format("{} cannot be partitioned by the value '{}' of '{}'{}",
                          shape.format == kDeltaFormat ? "a Delta table" : "a catalog's table",
                          visible(text, 60), visible(column),
                          text.empty() ? ", which it would read as null; make it null or a word"
                                       : "; choose another column"),
              {.column = column});
}

/// The JSON for the least or, if `is_upper`, the greatest value; nothing where there is none.
class BoundSpeller {
 public:
  BoundSpeller(const parquet::ColumnDescriptor& column, bool is_upper)
      : column_(column), type_(*column.logical_type()), is_upper_(is_upper) {}

  template <std::integral Integer>
  Text operator()(Integer value) const {
    if (type_.is_decimal()) return decimal_text(value, column_.type_scale());
    if (type_.is_date()) return quoted(date_text(std::chrono::sys_days(std::chrono::days(value))));
    if (!type_.is_timestamp()) return fmt::to_string(value);
    // Bounds have milliseconds. Not every reader allows for an upper one that was rounded down.
    const Micros time{Micros::duration(value)};
    using Millis = std::chrono::milliseconds;
    return quoted(time_text(
        is_upper_ ? std::chrono::ceil<Millis>(time) : std::chrono::floor<Millis>(time), 'T',
        static_cast<const parquet::TimestampLogicalType&>(type_).is_adjusted_to_utc()));
  }

  Text operator()(double value) const {
    return std::isfinite(value) ? Text(dump(value)) : std::nullopt;
  }

  Text operator()(const parquet::ByteArray& value) const {
    return type_.is_string() ? quoted(parquet::ByteArrayToString(value)) : std::nullopt;
  }

  Text operator()(const parquet::FixedLenByteArray& value) const {
    return decimal_text(unwrap(arrow::Decimal128::FromBigEndian(value.ptr, column_.type_length())),
                        column_.type_scale());
  }

 private:
  static Text quoted(const Text& text) { return text && is_utf8(*text) ? dump(*text) : Text(); }

  const parquet::ColumnDescriptor& column_;
  const parquet::LogicalType& type_;
  bool is_upper_;
};

using Chunks = std::vector<std::shared_ptr<parquet::Statistics>>;

template <typename Physical>
std::pair<Text, Text> merged_bounds(const parquet::ColumnDescriptor& column, const Chunks& chunks) {
  const auto all = parquet::MakeStatistics<Physical>(&column);
  for (const auto& chunk : chunks) {
    if (chunk->num_values() == 0) continue;
    if (!chunk->HasMinMax()) return {};  // As for a chunk with a NaN, which has no place in order.
    all->Merge(static_cast<const parquet::TypedStatistics<Physical>&>(*chunk));
  }
  if (!all->HasMinMax()) return {};
  return {BoundSpeller(column, false)(all->min()), BoundSpeller(column, true)(all->max())};
}

std::pair<Text, Text> bounds_of(const parquet::ColumnDescriptor& column, const Chunks& chunks) {
  switch (column.physical_type()) {
    case parquet::Type::INT32:
      return merged_bounds<parquet::Int32Type>(column, chunks);
    case parquet::Type::INT64:
      return merged_bounds<parquet::Int64Type>(column, chunks);
    case parquet::Type::FLOAT:
      return merged_bounds<parquet::FloatType>(column, chunks);
    case parquet::Type::DOUBLE:
      return merged_bounds<parquet::DoubleType>(column, chunks);
    case parquet::Type::BYTE_ARRAY:
      return merged_bounds<parquet::ByteArrayType>(column, chunks);
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return merged_bounds<parquet::FLBAType>(column, chunks);
    default:
      return {};
  }
}

}  // namespace

Json partition_json(const std::string& path, const TableShape& shape) {
  Json json = Json::object();
  const std::vector<std::string_view> folders = split(path, "/");
  for (std::size_t at = 0; at < shape.partition_by.size(); ++at) {
    const std::string& column = shape.partition_by[at];
    const std::string text(folders.at(at).substr(folders[at].find('=') + 1));
    json[column] = text == kNullPartition
                       ? Json()
                       : Json(partition_value(percent_decoded(text), column, shape));
  }
  return json;
}

PartitionValues partition_of(const Json& add, const TableShape& shape) {
  PartitionValues values;
  for (const std::string& column : shape.partition_by) {
    const Json value = add.at("partitionValues").value(column, Json());
    const std::string text = value.is_null() ? "" : value.get<std::string>();
    values.push_back(text.empty() ? Text() : partition_value(text, column, shape));
  }
  return values;
}

// Put together as text, since a decimal is a JSON number of up to 38 digits.
std::string statistics_of(const std::string& path) {
  const auto footer = parquet::ParquetFileReader::OpenFile(path)->metadata();
  std::vector<std::string> lower;
  std::vector<std::string> upper;
  std::vector<std::string> nulls;
  for (int at = 0; at < std::min(footer->num_columns(), kColumnsWithStatistics); ++at) {
    const parquet::ColumnDescriptor& column = *footer->schema()->Column(at);
    if (!footer->schema()->GetColumnRoot(at)->is_primitive()) continue;
    Chunks chunks;
    for (int group = 0; group < footer->num_row_groups(); ++group) {
      chunks.push_back(footer->RowGroup(group)->ColumnChunk(at)->statistics());
    }
    if (!std::ranges::all_of(chunks, [](const auto& one) { return one && one->HasNullCount(); })) {
      continue;
    }
    std::int64_t null_count = 0;
    for (const auto& chunk : chunks) null_count += chunk->null_count();
    const std::string key = dump(column.name()) + ':';
    nulls.push_back(key + fmt::to_string(null_count));
    if (const auto [least, most] = bounds_of(column, chunks); least && most) {
      lower.push_back(key + *least);
      upper.push_back(key + *most);
    }
  }
  return fmt::format(
      R"({{"numRecords":{},"minValues":{{{}}},"maxValues":{{{}}},"nullCount":{{{}}}}})",
      footer->num_rows(), fmt::join(lower, ","), fmt::join(upper, ","), fmt::join(nulls, ","));
}

}  // namespace cleave::delta
