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

class ParquetSink final : public Sink {
 public:
  ParquetSink(std::unique_ptr<Output> output, const Options& options)
      : output_(std::move(output)), options_(options), codec_(codec_of(options)) {}

  [[nodiscard]] SinkNeeds needs() const override {
    return needs_of(*output_, *schema_, kLargestRowGroup);
  }

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    output_->restart();
    schema_ =
        options_.old_readers ? schema_for_old_readers(*schema, options_) : stored_schema(*schema);
    has_int96_ = options_.old_readers && !keeps_wall_clocks(*schema, options_);
    footer_.emplace(schema_, codec_, has_int96_);
    arrow::FieldVector for_arrow = schema_->fields();
    std::erase_if(for_arrow, [&](const auto& field) { return has_own_writer(*field->type()); });
    schema_for_arrow_ = arrow::schema(std::move(for_arrow));
  }

  std::unique_ptr<Part> new_part() override;

  void finish() override {
    begin();
    footer_->write_to(*output_);
    output_->finish();
  }

 private:
  class RowGroup;

  void begin() {
    if (output_->size() == 0) output_->append(kMagic);
  }

  // Arrow writes the INT96 timestamps that old readers need.
  [[nodiscard]] bool has_own_writer(const arrow::DataType& type) const {
    return has_column_writer(type) && !(has_int96_ && holds_timestamps(type));
  }

  const std::unique_ptr<Output> output_;
  const Options options_;
  const arrow::Compression::type codec_;
  std::shared_ptr<arrow::Schema> schema_ = arrow::schema({});
  std::shared_ptr<arrow::Schema> schema_for_arrow_;  // The fields without a writer of ours.
  std::optional<Footer> footer_;
  bool has_int96_ = false;
};

class ParquetSink::RowGroup final : public Part {
 public:
  explicit RowGroup(ParquetSink& sink)
      : sink_(sink),
        context_{Compressor(sink.codec_, false), RowEstimate(sink.needs()),
                 page_bytes_for(sink.footer_->fields_of_chunks().size(), sink.codec_),
                 sink.options_.old_readers},
        placement_(*sink.output_) {}

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    if (batch->num_rows() == 0 || batch->num_columns() == 0) return;
    if (writers_.empty()) open_writers();
    context_.estimate.add(*batch);
    arrow::ArrayDataVector for_arrow;
    for (int at = 0; at < batch->num_columns(); ++at) {
      std::shared_ptr<arrow::ArrayData> column = batch->column_data(at);
      if (sink_.options_.old_readers || (writers_[at] && column->dictionary)) {
        convert_to(sink_.schema_->field(at)->type(), column);
      }
      writers_[at] ? writers_[at]->append(*column) : for_arrow.push_back(std::move(column));
    }
    if (arrow_columns_) arrow_columns_->append(batch->num_rows(), std::move(for_arrow));
  }

  void seal() override {
    if (writers_.empty()) return;
    context_.estimate.close();
    std::vector<Chunk> from_arrow;
    if (arrow_columns_) from_arrow = arrow_columns_->finish();
    auto next_from_arrow = from_arrow.begin();
    const std::span<const int> fields = sink_.footer_->fields_of_chunks();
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
    sink_.begin();
    sink_.footer_->add_row_group(chunks_, static_cast<std::int64_t>(context_.estimate.rows()),
                                 static_cast<std::int64_t>(placement_.claim(pieces_)));
  }

  void store() override {
    placement_.fill();
    chunks_.clear();
  }

 private:
  void open_writers() {
    for (const auto& field : sink_.schema_->fields()) {
      writers_.push_back(sink_.has_own_writer(*field->type()) ? make_column_writer(*field, context_)
                                                              : nullptr);
    }
    if (sink_.schema_for_arrow_->num_fields() == 0) return;
    arrow_columns_.emplace(sink_.schema_for_arrow_, *sink_.footer_);
  }

  ParquetSink& sink_;
  GroupContext context_;
  std::vector<std::unique_ptr<ColumnWriter>> writers_;  // By field; null if Arrow writes it.
  std::optional<ArrowColumns> arrow_columns_;
  std::vector<Chunk> chunks_;
  std::vector<std::string_view> pieces_;
  Placement placement_;
};

std::unique_ptr<Part> ParquetSink::new_part() { return std::make_unique<RowGroup>(*this); }

}  // namespace
}  // namespace cleave::columnar::parquet_format

std::unique_ptr<cleave::Sink> cleave::parquet_sink(std::unique_ptr<Output> output,
                                                   const Options& options) {
  return std::make_unique<columnar::parquet_format::ParquetSink>(std::move(output), options);
}
