// `kParquet` of columnar_file.h. libparquet reads the footer, and the columns that `FlatColumn`
// does not.
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/error.h"
#include "formats/columnar/calendar.h"
#include "formats/columnar/columnar_file.h"
#include "formats/columnar/parquet_column.h"
#include "formats/sample.h"

namespace cleave::typed_input {
namespace {

constexpr std::int64_t kRowsPerDecode = 8 << 10;
constexpr std::int64_t kPageBufferBytes = 1 << 20;
// To start within a row group, libparquet must first decode the rows before. So it shares only a
// group that is too large to hold in memory, in parts of this size.
constexpr std::uint64_t kRowGroupPartBytes = 64 << 20;
constexpr std::uint64_t kMostBytesSearched = 16 << 20;  // How far to look for a second file.

/// Reads the footer, unless `footer` has it already.
std::unique_ptr<parquet::arrow::FileReader> open_parquet(
    Text& text, std::shared_ptr<parquet::FileMetaData> footer = nullptr) {
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_buffer_size(kPageBufferBytes);
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties batches(/*use_threads=*/false);
  batches.set_pre_buffer(false);
  batches.set_batch_size(kRowsPerDecode);
  // In nanoseconds, a usual placeholder such as 9999-12-31 would overflow.
  batches.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  require_intact(builder.Open(random_access(text), pages, std::move(footer)));
  std::unique_ptr<parquet::arrow::FileReader> reader;
  require_intact(builder.properties(batches)->Build(&reader));
  return reader;
}

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

/// Of files that were concatenated, libparquet would read the first one's pages by the last one's
/// footer. If those pages fit, the second file starts between their end and that footer.
void require_one_file(Text& text, const parquet::FileMetaData& footer) {
  std::uint64_t pages_end = 0;
  for (int at = 0; at < footer.num_row_groups(); ++at) {
    const auto group = footer.RowGroup(at);
    for (int column = 0; column < group->num_columns(); ++column) {
      pages_end += group->ColumnChunk(column)->total_compressed_size();
    }
  }
  const std::uint64_t size = text.size().value_or(0);
  const std::string rest =
      read_range(text, pages_end, std::min(size - std::min(size, pages_end), kMostBytesSearched));
  if (rest.find(std::string_view("\0PAR1PAR1\x15", 10)) != std::string::npos)
    refuse_concatenated(kParquet);
}

bool is_int96(const parquet::FileMetaData& footer, int leaf) {
  return footer.schema()->Column(leaf)->physical_type() == parquet::Type::INT96;
}

/// Spark and Hive store instants as INT96, which has no mark for a zone.
arrow::FieldVector with_int96_instants(const std::vector<parquet::arrow::SchemaField>& stored,
                                       const parquet::FileMetaData& footer) {
  arrow::FieldVector fields;
  for (const auto& one : stored) {
    const arrow::FieldVector parts = with_int96_instants(one.children, footer);
    std::shared_ptr<arrow::DataType> type = one.field->type();
    if (one.is_leaf()) {
      if (is_int96(footer, one.column_index))
        type = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    } else if (type->id() == arrow::Type::STRUCT) {
      type = arrow::struct_(parts);
    } else if (type->id() == arrow::Type::MAP) {
      type = std::make_shared<arrow::MapType>(parts[0]);
    } else if (arrow::is_list(type->id())) {
      type = arrow::list(parts[0]);
    }
    fields.push_back(one.field->WithType(type));
  }
  return fields;
}

/// Arrow drops the last three digits of an INT96 time silently, so they are checked first.
bool has_nanoseconds(parquet::ColumnReader& column) {
  std::vector<parquet::Int96> times(kRowsPerDecode);
  std::vector<std::int16_t> definitions(kRowsPerDecode);
  std::vector<std::int16_t> repetitions(kRowsPerDecode);
  while (column.HasNext()) {
    std::int64_t count = 0;
    static_cast<parquet::Int96Reader&>(column).ReadBatch(kRowsPerDecode, definitions.data(),
                                                         repetitions.data(), times.data(), &count);
    for (std::int64_t at = 0; at < count; ++at) {
      if (parquet::DecodeInt96Timestamp(times[at]).nanoseconds % 1000 != 0) return true;
    }
  }
  return false;
}

/// Follows what Spark and Hive say of their calendar in the footer.
JulianValues julian_values_in(const parquet::FileMetaData& footer) {
  const auto& pairs = footer.key_value_metadata();
  // Our files for old readers have Spark's and Hive's keys, but are always Gregorian.
  if (!pairs || pairs->Contains("cleave.old_readers")) return {};
  const auto value_of = [&](std::string_view key) { return pairs->Get(key).ValueOr(""); };
  bool has_int96 = false;
  for (int leaf = 0; leaf < footer.num_columns(); ++leaf) has_int96 |= is_int96(footer, leaf);

  std::string spark = value_of("org.apache.spark.version");
  // Spark has stored its version since 2.4, but its schema always.
  if (spark.empty() && pairs->Contains("org.apache.spark.sql.parquet.row.metadata") &&
      footer.writer_version().application_ == "parquet-mr") {
    spark = "2";
  }
  const bool is_spark_2 = spark == "2" || spark.starts_with("2.");
  const bool dates = is_spark_2 || pairs->Contains("org.apache.spark.legacyDateTime");
  const bool int96 = is_spark_2 || spark.starts_with("3.0.") ||
                     pairs->Contains("org.apache.spark.legacyINT96") ||
                     pairs->Contains("writer.date.proleptic");  // Hive's INT96 is always Julian.
  JulianValues julian{.dates = dates || value_of("writer.date.proleptic") == "false"};
  if (has_int96 ? int96 : dates) {
    julian.zone_of_instants =
        std::make_shared<WriterZone>(value_of("org.apache.spark.timeZone"), /*is_javas=*/true);
  }
  return julian;
}

/// Reads columns with libparquet.
class NestedColumns final : public BatchCursor {
 public:
  NestedColumns(Text& text, const std::shared_ptr<parquet::FileMetaData>& footer,
                const std::vector<int>& fields)
      : footer_(*footer), reader_(open_parquet(text, footer)) {
    for (const int field : fields) add_leaves(reader_->manifest().schema_fields[field], leaves_);
  }

 private:
  std::uint64_t seek(std::size_t group, std::uint64_t /*row*/, std::uint64_t next) override {
    if (next != UINT64_MAX) return next;
    const int number = static_cast<int>(group);
    for (const int leaf : leaves_) {
      if (is_int96(footer_, leaf) &&
          has_nanoseconds(*reader_->parquet_reader()->RowGroup(number)->Column(leaf))) {
        refuse_column(footer_.schema()->GetColumnRoot(leaf)->name(),
                      "INT96 times with nanoseconds, which a timestamp cannot hold and `cleave "
                      "sql` cuts to microseconds");
      }
    }
    batches_ = intact(reader_->GetRecordBatchReader({number}, leaves_));
    return 0;
  }

  arrow::ArrayVector next_batch() override {
    const std::shared_ptr<arrow::RecordBatch> batch = intact(batches_->Next());
    if (!batch) return {};
    require_intact(batch->ValidateFull());
    return batch->columns();
  }

  const parquet::FileMetaData& footer_;
  const std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::vector<int> leaves_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

// Whether the stored numbers are signed integers, days or microseconds.
bool holds_plain_integers(const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& type = *column.logical_type();
  if (type.is_int()) return static_cast<const parquet::IntLogicalType&>(type).is_signed();
  if (!type.is_timestamp()) return type.is_none() || type.is_date();
  return static_cast<const parquet::TimestampLogicalType&>(type).time_unit() ==
         parquet::LogicalType::TimeUnit::MICROS;
}

class ParquetFile final : public ColumnarFile {
 public:
  /// A field that `FlatColumn` can read has a type.
  struct FlatField {
    int leaf = -1;
    std::shared_ptr<arrow::DataType> type;
  };

  explicit ParquetFile(Text& text) {
    if (read_range(text, 0, 4) == "PARE")
      throw Error(ErrorKind::kData, "it is an encrypted Parquet file; decrypt it first");
    const auto reader = open_parquet(text);
    footer = reader->parquet_reader()->metadata();
    require_one_file(text, *footer);
    for (int at = 0; at < footer->num_row_groups(); ++at) {
      const auto group = footer->RowGroup(at);
      add_group(group->num_rows(), group->total_byte_size());
    }
    const auto& stored = reader->manifest().schema_fields;
    fields = with_int96_instants(stored, *footer);
    flat.resize(fields.size());
    for (std::size_t at = 0; at < fields.size() && !footer->is_encryption_algorithm_set(); ++at) {
      const int leaf = stored[at].column_index;
      if (!stored[at].is_leaf()) continue;
      flat[at] = {leaf,
                  FlatColumn::array_type(*footer->schema()->Column(leaf), fields[at]->type())};
    }
    julian = julian_values_in(*footer);
  }

  [[nodiscard]] std::uint64_t part_rows(const Selection& selection) const override {
    const auto is_flat = [&](int field) { return flat[field].type != nullptr; };
    // Threads that shared a remote row group would each fetch the same ranges.
    const bool is_shared = !selection.is_remote && std::ranges::all_of(selection.fields, is_flat);
    return is_shared ? 1 : kRowGroupPartBytes / selection.row_bytes;
  }

  [[nodiscard]] std::unique_ptr<RowReader> new_reader(Text& text,
                                                      const Selection& selection) const override;

  [[nodiscard]] std::optional<IntegerRange> range_of(std::size_t group, int field) const override {
    if (!flat[field].type || julian.dates || julian.zone_of_instants) return std::nullopt;
    const int leaf = flat[field].leaf;
    if (!holds_plain_integers(*footer->schema()->Column(leaf))) return std::nullopt;
    const auto found = footer->RowGroup(static_cast<int>(group))->ColumnChunk(leaf)->statistics();
    if (const auto* wide = dynamic_cast<const parquet::Int64Statistics*>(found.get());
        wide != nullptr && wide->HasMinMax()) {
      return IntegerRange{wide->min(), wide->max()};
    }
    const auto* narrow = dynamic_cast<const parquet::Int32Statistics*>(found.get());
    if (narrow == nullptr || !narrow->HasMinMax()) return std::nullopt;
    return IntegerRange{narrow->min(), narrow->max()};
  }

  /// The pages of `leaves` in a row group. They last while any thread is in that group.
  [[nodiscard]] std::vector<std::shared_ptr<ColumnPages>> pages_of(
      int group, const std::vector<int>& leaves) const {
    const bool is_always_compressed = footer->writer_version().VersionLt(
        parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
    const auto metadata = footer->RowGroup(group);
    std::vector<std::shared_ptr<ColumnPages>> all;
    const std::scoped_lock lock(mutex_);
    std::erase_if(pages_, [](const auto& entry) { return entry.second.expired(); });
    for (const int leaf : leaves) {
      std::weak_ptr<ColumnPages>& known = pages_[{group, leaf}];
      if (all.emplace_back(known.lock())) continue;
      const auto chunk = metadata->ColumnChunk(leaf);
      if (chunk->num_values() != metadata->num_rows() ||
          chunk->type() != footer->schema()->Column(leaf)->physical_type()) {
        fail_as_damaged("a column differs from its row group in size or type");
      }
      known = all.back() = std::make_shared<ColumnPages>(*chunk, is_always_compressed);
    }
    return all;
  }

  std::shared_ptr<parquet::FileMetaData> footer;
  std::vector<FlatField> flat;  ///< One for each field.
  JulianValues julian;

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::pair<int, int>, std::weak_ptr<ColumnPages>> pages_;
};

class ParquetReader final : public RowReader {
 public:
  ParquetReader(const ParquetFile& file, Text& text, const Selection& selection)
      : file_(file), fields_(selection.fields) {
    // Local columns share a buffer, which stays in the cache. Remote ones each read ahead.
    auto source = std::make_shared<PageSource>(text, 0);
    std::vector<int> nested;
    for (const int field : fields_) {
      const auto& [leaf, type] = file.flat[field];
      if (!type) {
        nested.push_back(field);
        continue;
      }
      if (selection.is_remote) source = std::make_shared<PageSource>(text, kPageBufferBytes);
      leaves_.push_back(leaf);
      flat_.emplace_back(*file.footer->schema()->Column(leaf), type, source);
    }
    if (!nested.empty()) nested_.emplace(text, file.footer, nested);
  }

  arrow::ArrayVector read(std::size_t group, std::uint64_t first, std::size_t most) override {
    // After a failure the columns stand anywhere, so the next read starts them afresh.
    if (std::exchange(group_, SIZE_MAX) != group) {
      auto pages = file_.pages_of(static_cast<int>(group), leaves_);
      for (std::size_t at = 0; at < flat_.size(); ++at) flat_[at].start(std::move(pages[at]));
    }
    for (FlatColumn& column : flat_) column.prepare(first);
    for (FlatColumn& column : flat_) most = std::min(most, column.most_rows(first));
    const arrow::ArrayVector nested =
        nested_ ? nested_->read(group, first, most) : arrow::ArrayVector();
    if (nested_) most = nested[0]->length();

    arrow::ArrayVector arrays;
    auto next_flat = flat_.begin();
    auto next_nested = nested.begin();
    for (const int field : fields_) {
      FlatColumn* const flat = file_.flat[field].type ? &*next_flat++ : nullptr;
      auto values = flat != nullptr ? flat->read(first, most) : (*next_nested++)->data();
      arrays.push_back(
          arrow::MakeArray(file_.julian.rebased(std::move(values), *file_.fields[field]->type())));
      if (flat != nullptr && !flat->nanoseconds().empty())
        arrays.back() = with_nanoseconds(*arrays.back(), flat->nanoseconds());
    }
    group_ = group;
    return arrays;
  }

 private:
  const ParquetFile& file_;
  const std::vector<int>& fields_;
  std::vector<int> leaves_;  // Of `flat_`.
  std::deque<FlatColumn> flat_;
  std::optional<NestedColumns> nested_;
  std::size_t group_ = SIZE_MAX;
};

std::unique_ptr<RowReader> ParquetFile::new_reader(Text& text, const Selection& selection) const {
  return std::make_unique<ParquetReader>(*this, text, selection);
}

// A header may start with `PARENT`, so an encrypted file is known by its end too.
bool starts_as_parquet(Text& text) {
  const std::string head = read_range(text, 0, 5);
  const std::uint64_t size = text.size().value_or(0);
  if (!head.starts_with("PARE") || !text.seekable() || size < 12) return head == "PAR1\x15";
  return read_range(text, size - 5, 5) == std::string_view("\0PARE", 5);
}

}  // namespace

const FileKind kParquet{
    .name = "parquet",
    .title = "Parquet",
    .article = "a",
    .recognises = starts_as_parquet,
    // The zero is the highest byte of the footer's length.
    .is_whole = [](std::string_view end) { return end.ends_with(std::string_view("\0PAR1", 5)); },
    .open = [](Text& text) -> std::unique_ptr<ColumnarFile> {
      return std::make_unique<ParquetFile>(text);
    }};

}  // namespace cleave::typed_input
