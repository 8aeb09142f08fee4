// How the log spells values: those of partitions, and the bounds of a file's columns.
#include "table/delta/values.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>
#include <arrow/util/value_parsing.h>
#include <fmt/format.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "io/url.h"
#include "table/delta/snapshot.h"
#include "write/partitioned.h"

namespace cleave::delta {
namespace {

using Micros = std::chrono::sys_time<std::chrono::microseconds>;
using Text = std::optional<std::string>;

constexpr std::string_view kZoneProperty = "cleave.partitionTimeZone";

// Nothing for a year that is not of four digits, since readers disagree on those.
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

struct WrittenTime {
  std::int64_t micros = 0;  // As if in UTC, unless it has a zone.
  bool has_zone = false;
};

std::optional<WrittenTime> written_time(const std::string& text) {
  WrittenTime time;
  const bool is_time = arrow::internal::ParseTimestampISO8601(
      text.data(), text.size(), arrow::TimeUnit::MICRO, &time.micros, &time.has_zone);
  return is_time ? std::optional(time) : std::nullopt;
}

Text partition_text(const std::string& text, const arrow::DataType& type,
                    const std::optional<TimeZone>& zone) {
  const ColumnKind kind = column_kind(type);
  if (std::int64_t number = 0;
      arrow::is_signed_integer(type.id()) &&
      arrow::internal::ParseValue<arrow::Int64Type>(text.data(), text.size(), &number)) {
    return fmt::to_string(number);  // Spark keeps `month=01` as it was given.
  }
  if (kind == ColumnKind::kFloat) return real_text<arrow::FloatType>(text);
  if (kind == ColumnKind::kDouble) return real_text<arrow::DoubleType>(text);
  if (kind == ColumnKind::kTimestamp || kind == ColumnKind::kInstant) {
    std::optional<WrittenTime> time = written_time(text);
    if (!time) return std::nullopt;
    if (is_instant(type) && !time->has_zone && zone) time = {zone->to_utc(time->micros), true};
    const bool zoned = is_instant(type) && time->has_zone;
    return time_text(Micros(Micros::duration(time->micros)), zoned ? 'T' : ' ', zoned);
  }
  if (kind == ColumnKind::kDecimal) {
    const int scale = static_cast<const arrow::DecimalType&>(type).scale();
    arrow::Decimal128 value;
    std::int32_t written = 0;
    if (!arrow::Decimal128::FromString(text, &value, nullptr, &written).ok()) return std::nullopt;
    return decimal_text(written == scale ? value : unwrap(value.Rescale(written, scale)), scale);
  }
  return text;
}

std::string partition_value(const std::string& text, const std::string& column,
                            const TableShape& shape, const std::optional<TimeZone>& zone) {
  const auto found = std::ranges::find(shape.columns, column, &TableColumn::name);
  const Text value =
      found == shape.columns.end() ? Text() : partition_text(text, *found->type, zone);
  if (value && !value->empty()) return *value;
  throw Error(ErrorKind::kData,
              fmt::format("{} cannot be partitioned by the value '{}' of '{}'{}",
                          shape.format == kDeltaFormat ? "a Delta table" : "a catalog's table",
                          visible(text, 60), visible(column),
                          text.empty() ? ", which it would read as null; make it null or a word"
                                       : "; choose another column"),
              {.column = column});
}

// Whether `zoneless` is a time without a zone that is `instant` in some zone.
bool may_be_same_instant(const Text& zoneless, const Text& instant) {
  constexpr std::chrono::hours kWidestOffset{18};  // The widest that Java allows.
  if (!zoneless || !instant) return false;
  const auto local = written_time(*zoneless);
  const auto utc = written_time(*instant);
  return local && utc && !local->has_zone &&
         Micros::duration(std::abs(local->micros - utc->micros)) <= kWidestOffset;
}

/// The JSON for the least or, if `is_upper`, the greatest value; nothing where there is none.
class BoundFormatter {
 public:
  BoundFormatter(const parquet::ColumnDescriptor& column, bool is_upper)
      : column_(column), type_(*column.logical_type()), is_upper_(is_upper) {}

  template <std::integral Integer>
  Text operator()(Integer value) const {
    if (type_.is_decimal()) return decimal_text(value, column_.type_scale());
    if (type_.is_date()) return quoted(date_text(std::chrono::sys_days(std::chrono::days(value))));
    if (!type_.is_timestamp()) return fmt::to_string(value);
    // Bounds have only milliseconds. An upper one is rounded up, or some readers would skip rows.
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
    if (!chunk->HasMinMax()) return {};  // A chunk with a NaN has no bounds.
    all->Merge(static_cast<const parquet::TypedStatistics<Physical>&>(*chunk));
  }
  if (!all->HasMinMax()) return {};
  return {BoundFormatter(column, false)(all->min()), BoundFormatter(column, true)(all->max())};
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
                       : Json(partition_value(percent_decoded(text), column, shape, std::nullopt));
  }
  return json;
}

std::optional<TimeZone> partition_zone_in(const Json& metadata) {
  const auto name = property_in(metadata, kZoneProperty);
  if (!name) return std::nullopt;
  try {
    return TimeZone(*name);
  } catch (const Error& fault) {
    throw Error(fault.kind(),
                fmt::format("the Delta table's property {}: {}", kZoneProperty, fault.what()));
  }
}

PartitionValues partition_of(const Json& add, const TableShape& shape,
                             const std::optional<TimeZone>& zone) {
  PartitionValues values;
  for (const std::string& column : shape.partition_by) {
    const Json value = add.at("partitionValues").value(column, Json());
    const std::string text = value.is_null() ? "" : value.get<std::string>();
    values.push_back(text.empty() ? Text() : partition_value(text, column, shape, zone));
  }
  return values;
}

void require_distinct_partition(const PartitionValues& theirs,
                                const std::set<PartitionValues>& ours, const TableShape& shape) {
  std::vector<std::size_t> zoneless;
  for (std::size_t at = 0; at < theirs.size(); ++at) {
    const TableColumn instants{shape.partition_by[at],
                               arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")};
    if (theirs[at] && !theirs[at]->ends_with('Z') &&
        std::ranges::count(shape.columns, instants) > 0) {
      zoneless.push_back(at);
    }
  }
  if (zoneless.empty()) return;
  for (const PartitionValues& partition : ours) {
    PartitionValues possible = theirs;
    for (const std::size_t at : zoneless) {
      if (may_be_same_instant(theirs[at], partition[at])) possible[at] = partition[at];
    }
    if (possible != partition) continue;
    const std::size_t at = zoneless.front();
    throw Error(
        ErrorKind::kRefused,
        fmt::format("cannot tell whether to overwrite the partition '{}' of '{}' with the rows of "
                    "'{}': another writer stored it without a time zone. Set the table's property "
                    "{} to that writer's zone, which for Spark is its spark.sql.session.timeZone",
                    *theirs[at], visible(shape.partition_by[at]), *partition[at], kZoneProperty),
        {.column = shape.partition_by[at]});
  }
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

}  // namespace cleave::delta
