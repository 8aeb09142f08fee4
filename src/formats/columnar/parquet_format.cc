#include "formats/columnar/parquet_format.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "formats/batches.h"
#include "formats/names.h"
#include "formats/sample.h"

namespace cleave {
namespace {

constexpr std::int64_t kRowsPerDecode = 8 << 10;
constexpr std::int64_t kPageBufferBytes = 1 << 20;
// A thread that starts within a row group must first decode the rows before its own. So only a
// group too large to hold in memory is shared among threads, in parts of this size.
constexpr std::uint64_t kRowGroupPartBytes = 64 << 20;
constexpr std::uint64_t kMostJointBytes = 16 << 20;  // How far a joint is looked for.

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
              fmt::format("{}the Parquet file is damaged or cut short: {}",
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
/// footer. Where those pages fit, the joint lies between their end and that footer.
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
      read_range(text, pages_end, std::min(size - std::min(size, pages_end), kMostJointBytes));
  if (rest.find(std::string_view("\0PAR1PAR1\x15", 10)) == std::string::npos) return;
  throw Error(ErrorKind::kData, "it is several Parquet files in one; read them as separate files");
}

/// The `Layout::state` of Parquet.
struct ParquetFooter {
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::vector<std::uint64_t> group_starts = {0};  ///< Each row group's first row, and the total.
};

class ParquetFrontEnd final : public FrontEnd {
 public:
  explicit ParquetFrontEnd(const FrontEndSetup& setup)
      : input(setup.input),
        rows(*setup.layout.typed),
        footer(std::any_cast<ParquetFooter>(setup.layout.state)) {
    for (std::size_t field = 0; field < setup.columns.size(); ++field) {
      if (setup.columns[field]) wanted.push_back(field);
    }
  }

  [[nodiscard]] std::unique_ptr<Splitter> new_splitter() const override;

  Input& input;
  const TypedRows rows;
  const ParquetFooter footer;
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

  std::size_t read(std::uint64_t first, std::size_t most, arrow::ArrayVector& values) override {
    const std::string& name = file_.input.name();
    if (const int group = group_of(first); group != group_ || first < batch_begin_) {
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
    layout.typed.emplace(schema->fields(), footer.group_starts.back(), bytes);
    for (int at = 0; at < metadata.num_columns(); ++at) {
      if (metadata.schema()->Column(at)->physical_type() != parquet::Type::INT96) continue;
      layout.assumptions = {"INT96 timestamps without a zone, cut to microseconds"};
    }
    layout.state = std::move(footer);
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
