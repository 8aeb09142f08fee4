// Each part encodes one row group in memory, so only its entry in the footer is made serially.
#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <optional>
#include <vector>

#include "types/types.h"
#include "write/columnar/hive_types.h"
#include "write/old_readers.h"
#include "write/parquet/arrow_columns.h"
#include "write/parquet/column_writer.h"
#include "write/parquet/footer.h"
#include "write/sinks.h"

namespace cleave::columnar::parquet_format {
namespace {

constexpr std::size_t kLargestRowGroup = 108 << 20;  // In bytes of input.

// The file names of `--provenance` are a dictionary only to save memory.
std::shared_ptr<arrow::Schema> stored_schema(const arrow::Schema& schema) {
  arrow::FieldVector fields = schema.fields();
  for (auto& field : fields) {
    if (field->name() == kSourceFileColumn && field->type()->id() == arrow::Type::DICTIONARY) {
      field =
          field->WithType(static_cast<const arrow::DictionaryType&>(*field->type()).value_type());
    }
  }
  return arrow::schema(std::move(fields), schema.metadata());
}

/// What a sink shares with its parts.
struct File {
  void begin() const {
    if (output->size() == 0) output->append(kMagic);
  }

  // Arrow writes the INT96 timestamps that old readers need.
  [[nodiscard]] bool has_own_writer(const arrow::DataType& type) const {
    return has_column_writer(type) && !(has_int96 && holds_timestamps(type));
  }

  std::unique_ptr<Output> output;
  Options options;
  arrow::Compression::type codec;
  std::shared_ptr<arrow::Schema> schema;
  std::shared_ptr<arrow::Schema> schema_for_arrow;  // The fields without a writer of ours.
  std::optional<Footer> footer;
  bool has_int96 = false;
};

class RowGroup final : public Part {
 public:
  RowGroup(File& file, const SinkNeeds& needs)
      : file_(file),
        context_{Compressor(file.codec, false), RowForecast(needs),
                 page_bytes_for(file.footer->fields_of_chunks().size(), file.codec),
                 file.options.old_readers},
        placement_(*file.output) {}

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    if (batch->num_rows() == 0 || batch->num_columns() == 0) return;
    if (writers_.empty()) open_writers();
    context_.forecast.add(*batch);
    arrow::ArrayDataVector for_arrow;
    for (int at = 0; at < batch->num_columns(); ++at) {
      std::shared_ptr<arrow::ArrayData> column = batch->column_data(at);
      if (file_.options.old_readers || (writers_[at] && column->dictionary)) {
        convert_to(file_.schema->field(at)->type(), column);
      }
      writers_[at] ? writers_[at]->append(*column) : for_arrow.push_back(std::move(column));
    }
    if (arrow_columns_) arrow_columns_->append(batch->num_rows(), std::move(for_arrow));
  }

  void seal() override {
    if (writers_.empty()) return;
    context_.forecast.close();
    std::vector<Chunk> from_arrow;
    if (arrow_columns_) from_arrow = arrow_columns_->finish();
    auto next_from_arrow = from_arrow.begin();
    const std::span<const int> fields = file_.footer->fields_of_chunks();
    while (chunks_.size() < fields.size()) {
      const std::unique_ptr<ColumnWriter> writer = std::move(writers_[fields[chunks_.size()]]);
      writer ? writer->finish(chunks_) : chunks_.push_back(std::move(*next_from_arrow++));
    }
    for (const Chunk& chunk : chunks_) {
      if (!chunk.dictionary_page.empty()) pieces_.push_back(chunk.dictionary_page.view());
      for (const Bytes& page : chunk.data_pages) pieces_.push_back(page.view());
    }
    arrow_columns_.reset();
  }

  void commit() override {
    if (chunks_.empty()) return;
    file_.begin();
    file_.footer->add_row_group(chunks_, static_cast<std::int64_t>(context_.forecast.rows()),
                                static_cast<std::int64_t>(placement_.claim(pieces_)));
  }

  void store() override {
    placement_.fill();
    chunks_.clear();
  }

 private:
  void open_writers() {
    for (const auto& field : file_.schema->fields()) {
      writers_.push_back(file_.has_own_writer(*field->type()) ? make_column_writer(*field, context_)
                                                              : nullptr);
    }
    if (file_.schema_for_arrow->num_fields() > 0) {
      arrow_columns_.emplace(file_.schema_for_arrow, file_.footer->properties(),
                             file_.footer->arrow_properties());
    }
  }

  File& file_;
  GroupContext context_;
  std::vector<std::unique_ptr<ColumnWriter>> writers_;  // By field; null for those of Arrow.
  std::optional<ArrowColumns> arrow_columns_;
  std::vector<Chunk> chunks_;
  std::vector<std::string_view> pieces_;
  Placement placement_;
};

class ParquetSink final : public Sink {
 public:
  ParquetSink(std::unique_ptr<Output> output, const Options& options) {
    needs_ = needs_of(*output, *arrow::schema({}), kLargestRowGroup);
    file_.output = std::move(output);
    file_.options = options;
    file_.codec = codec_of(options);
  }

  [[nodiscard]] SinkNeeds needs() const override { return needs_; }

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    file_.output->restart();
    file_.schema = file_.options.old_readers ? schema_for_old_readers(*schema, file_.options)
                                             : stored_schema(*schema);
    needs_ = needs_of(*file_.output, *file_.schema, kLargestRowGroup);
    file_.has_int96 = file_.options.old_readers && !keeps_wall_clocks(*schema, file_.options);
    file_.footer.emplace(file_.schema, file_.codec, file_.has_int96);
    arrow::FieldVector for_arrow = file_.schema->fields();
    std::erase_if(for_arrow,
                  [&](const auto& field) { return file_.has_own_writer(*field->type()); });
    file_.schema_for_arrow = arrow::schema(std::move(for_arrow));
  }

  std::unique_ptr<Part> new_part() override { return std::make_unique<RowGroup>(file_, needs()); }

  void finish() override {
    file_.begin();
    file_.footer->write_to(*file_.output);
    file_.output->finish();
  }

 private:
  SinkNeeds needs_;
  File file_;
};

}  // namespace
}  // namespace cleave::columnar::parquet_format

namespace cleave {

std::unique_ptr<Sink> parquet_sink(std::unique_ptr<Output> output, const Options& options) {
  return std::make_unique<columnar::parquet_format::ParquetSink>(std::move(output), options);
}

}  // namespace cleave
