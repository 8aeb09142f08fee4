#include "formats/columnar/parquet_format.h"

#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "core/arrow_check.h"
#include "core/error.h"
#include "core/strings.h"
#include "formats/batches.h"
#include "formats/name_index.h"
#include "formats/names.h"
#include "formats/plan.h"
#include "formats/sample.h"
#include "io/partition_folders.h"
#include "io/url.h"

namespace cleave {
namespace {

constexpr std::int64_t kRowsPerDecode = 8 << 10;
constexpr std::int64_t kPageBufferBytes = 1 << 20;
// A thread that starts within a row group must first decode the rows before its own. So only a
// group too large to hold in memory is shared among threads, in parts of this size.
constexpr std::uint64_t kRowGroupPartBytes = 64 << 20;
constexpr std::uint64_t kMostBytesSearched = 16 << 20;  // How far to look for a second file.

/// The bytes of a seekable input, for libparquet.
class TextFile final : public arrow::io::RandomAccessFile {
 public:
  explicit TextFile(Text& text) : text_(text) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> GetSize() override {
    return static_cast<std::int64_t>(text_.size().value_or(0));
  }

  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }

  arrow::Result<std::int64_t> Read(std::int64_t size, void* out) override {
    const auto got = static_cast<std::int64_t>(
        text_.read_at(position_, {static_cast<char*>(out), static_cast<std::size_t>(size)}));
    position_ += got;
    return got;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(size));
    ARROW_ASSIGN_OR_RAISE(size, Read(size, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(size));
    return buffer;
  }

 private:
  Text& text_;
  std::int64_t position_ = 0;
};

/// `file` is empty where the caller adds the name.
void require_intact(const arrow::Status& status, const std::string& file = "") {
  if (status.ok()) return;
  throw Error(ErrorKind::kData,
              fmt::format("{}the Parquet file is damaged or cut short, or has a feature "
                          "that cleave lacks: {}",
                          file.empty() ? "" : visible(file) + ": ", visible(status.message(), 200)),
              {file});
}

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
  require_intact(builder.Open(std::make_shared<TextFile>(text), pages, std::move(footer)));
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
void refuse_concatenated(Text& text, const parquet::FileMetaData& footer) {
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
  if (rest.find(std::string_view("\0PAR1PAR1\x15", 10)) == std::string::npos) return;
  throw Error(ErrorKind::kData, "it is several Parquet files in one; read them as separate files");
}

/// The folder of a table that has a log also holds files whose rows were deleted or replaced.
void refuse_file_of_table(const Input& input, const Control* control) {
  constexpr const char* kAdvice = "read the table's folder with `cleave sql`";
  constexpr std::array<std::array<const char*, 3>, 4> kSigns = {{
      {"_delta_log/00000000000000000000.json", "Delta", kAdvice},
      {"_delta_log/_last_checkpoint", "Delta", kAdvice},
      {"_cleave/log/00000000000000000000.json", "cleave", kAdvice},
      {".hoodie/hoodie.properties", "Hudi", "export its rows with Spark"},
  }};
  static const RE2 folder_within_table(R"(.*=.*|v\d{8}-\w+)");  // A partition, or a version of one.
  std::filesystem::path folder = std::filesystem::path(input.name()).parent_path();
  while (RE2::FullMatch(folder.filename().string(), folder_within_table))
    folder = folder.parent_path();
  for (const auto& [file, kind, advice] : kSigns) {
    try {
      if (!input.find_sibling(folder / file, control)) continue;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kIo) throw;
      continue;  // The user may be allowed to see only the files that they named.
    }
    throw Error(ErrorKind::kData,
                fmt::format("it is part of a {} table, whose log says which files count; {}", kind,
                            advice));
  }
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

/// The `Layout::state` of Parquet.
struct ParquetFooter {
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::vector<std::uint64_t> group_starts = {0};  ///< Each row group's first row, and the total.
  arrow::ScalarVector partition;  ///< The values of the last fields, which folders give.
};

class ParquetFrontEnd final : public FrontEnd {
 public:
  explicit ParquetFrontEnd(const FrontEndSetup& setup)
      : input(setup.input),
        rows(*setup.layout.typed),
        footer(std::any_cast<ParquetFooter>(setup.layout.state)) {
    for (std::size_t field = 0; field < setup.columns.size(); ++field) {
      if (setup.columns[field] && field < stored_count) wanted.push_back(field);
    }
  }

  [[nodiscard]] std::unique_ptr<Splitter> new_splitter() const override;

  Input& input;
  const TypedRows rows;
  const ParquetFooter footer;
  const std::size_t stored_count = rows.fields.size() - footer.partition.size();
  std::vector<std::size_t> wanted;
};

class ParquetSplitter final : public BatchSplitter {
 public:
  explicit ParquetSplitter(const ParquetFrontEnd& file)
      : BatchSplitter(file.rows),
        file_(file),
        starts_(file.footer.group_starts),
        text_(file.input.open({.binary = true})),
        reader_(open_parquet(*text_, file.footer.metadata)) {
    for (const std::size_t field : file.wanted)
      add_leaves(reader_->manifest().schema_fields[field], leaves_);
  }

  [[nodiscard]] std::uint64_t good_start(std::uint64_t row) const override {
    if (row >= starts_.back()) return starts_.back();
    const int group = group_of(row);
    const std::uint64_t part = kRowGroupPartBytes / file_.rows.row_bytes;
    return std::min(starts_[group] + (row - starts_[group] + part - 1) / part * part,
                    starts_[group + 1]);
  }

 private:
  [[nodiscard]] int group_of(std::uint64_t row) const {
    return static_cast<int>(std::ranges::upper_bound(starts_, row) - starts_.begin()) - 1;
  }

  void refuse_nanoseconds(int group) const try {
    for (const int leaf : leaves_) {
      if (!is_int96(*file_.footer.metadata, leaf) ||
          !has_nanoseconds(*reader_->parquet_reader()->RowGroup(group)->Column(leaf))) {
        continue;
      }
      const std::string& column = file_.footer.metadata->schema()->GetColumnRoot(leaf)->name();
      throw Error(ErrorKind::kData,
                  fmt::format("{}: column '{}' has INT96 times with nanoseconds, which a timestamp "
                              "cannot hold; leave it out with --columns, or read the file with "
                              "`cleave sql`, which cuts them to microseconds",
                              visible(file_.input.name()), visible(column)),
                  {.file = file_.input.name(), .column = column});
    }
  } catch (const parquet::ParquetException& fault) {
    require_intact(arrow::Status::IOError(fault.what()), file_.input.name());
  }

  std::size_t read(std::uint64_t first, std::size_t most, arrow::ArrayVector& values) override {
    const std::string& name = file_.input.name();
    if (const int group = group_of(first); group != group_ || first < batch_begin_) {
      refuse_nanoseconds(group);
      require_intact(reader_->GetRecordBatchReader({group}, leaves_).Value(&batches_), name);
      group_ = group;
      batch_begin_ = batch_end_ = starts_[group];
    }
    while (batch_end_ <= first) {
      require_intact(batches_->ReadNext(&batch_), name);
      require_intact(batch_ ? batch_->ValidateFull() : arrow::Status::Invalid("rows are missing"),
                     name);
      batch_begin_ = std::exchange(batch_end_, batch_end_ + batch_->num_rows());
    }
    const std::size_t count = std::min(most, std::min(batch_end_, starts_[group_ + 1]) - first);
    const auto rows = batch_->Slice(static_cast<std::int64_t>(first - batch_begin_),
                                    static_cast<std::int64_t>(count));
    for (int at = 0; at < rows->num_columns(); ++at) values[file_.wanted[at]] = rows->column(at);
    for (std::size_t at = file_.stored_count; const auto& value : file_.footer.partition)
      values[at++] = unwrap(arrow::MakeArrayFromScalar(*value, rows->num_rows()));
    return count;
  }

  const ParquetFrontEnd& file_;
  const std::vector<std::uint64_t>& starts_;
  std::unique_ptr<Text> text_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::vector<int> leaves_;
  int group_ = -1;
  std::unique_ptr<arrow::RecordBatchReader> batches_;  // Of `group_`.
  std::shared_ptr<arrow::RecordBatch> batch_;
  std::uint64_t batch_begin_ = 0;
  std::uint64_t batch_end_ = 0;
};

std::unique_ptr<Splitter> ParquetFrontEnd::new_splitter() const {
  return std::make_unique<ParquetSplitter>(*this);
}

class ParquetFormat final : public Format {
 public:
  ParquetFormat() : Format({.name = "parquet", .dialect = "typed", .is_binary = true}) {}

  bool recognises(Text& text, std::uint64_t /*end*/, const Options& /*options*/) const override {
    constexpr std::string_view kStart = "PAR1\x15";
    return read_range(text, 0, kStart.size()) == kStart;
  }

  // The zero is the highest byte of the footer's length.
  [[nodiscard]] bool is_whole(std::string_view last_bytes) const override {
    return last_bytes.ends_with(std::string_view("\0PAR1", 5));
  }

  Layout find_layout(Text& text, std::uint64_t /*end*/, const Options& options) const override {
    refuse_options(options, "a Parquet file", "encoding record-end comment skip skip-footer");
    if (!text.seekable()) {
      throw Error(ErrorKind::kData,
                  "Parquet is read from its end, so it cannot be piped or compressed as a whole; "
                  "save it as a plain file");
    }
    const auto reader = open_parquet(text);
    std::shared_ptr<arrow::Schema> schema;
    require_intact(reader->GetSchema(&schema));
    ParquetFooter footer{reader->parquet_reader()->metadata()};
    const parquet::FileMetaData& metadata = *footer.metadata;
    refuse_concatenated(text, metadata);
    std::uint64_t bytes = 0;
    for (int at = 0; at < metadata.num_row_groups(); ++at) {
      const auto group = metadata.RowGroup(at);
      if (group->num_rows() < 0) require_intact(arrow::Status::Invalid("a row count is negative"));
      footer.group_starts.push_back(footer.group_starts.back() + group->num_rows());
      bytes += group->total_byte_size();
    }
    Layout layout{.names = sniffing::name_columns({{schema->field_names()}}, schema->num_fields()),
                  .has_header = true};
    layout.typed.emplace(with_int96_instants(reader->manifest().schema_fields, metadata),
                         footer.group_starts.back(), bytes);
    layout.state = std::move(footer);
    return layout;
  }

  Layout find_source_layout(const Plan& plan, const Source& source, Text& text,
                            std::uint64_t end) override {
    const std::string& name = source.input->name();
    // The check costs requests, so of remote files only the second gets it. HTTP has no folders.
    if (source.input->local_file() != nullptr ||
        (plan.number_of(source) == 1 && !name.starts_with("http")))
      refuse_file_of_table(*source.input, plan.job.control);
    Layout layout = find_layout(text, end, plan.job.options);
    // Hive and Spark keep a partition's columns only in the names of its folders.
    for (const auto& [column, encoded] : partition_folders(name)) {
      const std::string value = percent_decoded(encoded);
      if (NameIndex(layout.names).find(column)) continue;
      if (!is_utf8(column + '=' + value))
        throw Error(ErrorKind::kData, "the name of its partition folder is not valid UTF-8");
      layout.names.push_back(column);
      layout.typed->fields.push_back(arrow::field(column, arrow::utf8()));
      std::any_cast<ParquetFooter&>(layout.state)
          .partition.push_back(value == "__HIVE_DEFAULT_PARTITION__"
                                   ? arrow::MakeNullScalar(arrow::utf8())
                                   : arrow::MakeScalar(value));
    }
    return layout;
  }

  [[nodiscard]] std::unique_ptr<FrontEnd> open(const FrontEndSetup& setup) const override {
    return std::make_unique<ParquetFrontEnd>(setup);
  }
};

}  // namespace

Candidate parquet_format(const Options& options) {
  if (!leaves_format_open(options)) return {};
  return {std::make_shared<ParquetFormat>()};
}

}  // namespace cleave
