// Each part encodes one stripe in memory, so only its entry in the file's tail is made serially.
#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <array>
#include <optional>
#include <vector>

#include "write/columnar/hive_types.h"
#include "write/old_readers.h"
#include "write/orc/column.h"
#include "write/sinks.h"

namespace cleave::columnar::orc_format {
namespace {

constexpr std::string_view kOrcMagic = "ORC";
constexpr std::size_t kRowsPerGroup = 10'000;
constexpr std::size_t kLargestStripe = 64 << 20;  // In bytes of input.

/// Compressed bytes in the order of the file.
class Section {
 public:
  /// These return how many bytes they added.
  std::uint64_t add(Stream& stream) {
    const std::uint64_t size = stream.close();
    for (Bytes& block : stream.blocks()) {
      pieces_.push_back(blocks_.emplace_back(std::move(block)).view());
    }
    return size;
  }

  std::uint64_t add(const Message& message, GroupContext& context) {
    Stream stream(Stream::kData, Stream::Content::kBytes, context);
    stream.put(message.view());
    return add(stream);
  }

  [[nodiscard]] std::span<const std::string_view> pieces() const { return pieces_; }

 private:
  std::vector<Bytes> blocks_;
  std::vector<std::string_view> pieces_;
};

/// What the file's tail will say, gathered as stripes are committed.
struct Tail {
  explicit Tail(const arrow::Schema& schema)
      : nodes(nodes_for(schema)), metadata(schema.metadata()), statistics(nodes.size()) {}

  std::vector<Node> nodes;
  std::shared_ptr<const arrow::KeyValueMetadata> metadata;
  std::vector<Statistics> statistics;
  std::vector<Message> stripes;
  Message stripe_statistics;
  bool are_texts_bounded = true;  // In every stripe.
};

void begin_file(Output& output) {
  if (output.size() == 0) output.append(kOrcMagic);
}

class Stripe final : public Part {
 public:
  Stripe(Output& output, Tail& tail, GroupContext context)
      : output_(output), tail_(tail), context_(std::move(context)), placement_(output) {}

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    const auto rows = static_cast<std::size_t>(batch->num_rows());
    if (rows == 0) return;
    if (columns_.empty()) columns_ = make_columns(tail_.nodes, context_);
    context_.estimate.add(*batch);
    const std::shared_ptr<arrow::DataType>& type = tail_.nodes[0].type;
    arrow::ArrayData whole(type, batch->num_rows(), {nullptr}, batch->column_data(), 0);
    for (int at = 0; at < type->num_fields(); ++at) {
      convert_to(type->field(at)->type(), whole.child_data[at]);
    }
    for (std::size_t first = 0; first < rows;) {
      const std::size_t count = std::min(rows - first, kRowsPerGroup - rows_in_group_);
      columns_[0]->append({whole, first, count});
      first += count;
      rows_in_group_ += count;
      if (rows_in_group_ == kRowsPerGroup) end_group();
    }
  }

  void seal() override {
    if (columns_.empty()) return;
    enum : std::uint8_t { kStreams = 1, kEncodings, kWriterZone };
    context_.estimate.close();
    if (rows_in_group_ > 0) end_group();
    Message footer;
    const auto list = [&](Stream::Kind kind, std::size_t column, std::uint64_t bytes) {
      footer.message(kStreams, Message().number(1, kind).number(2, column).number(3, bytes));
      return bytes;
    };
    std::vector<std::span<Stream>> streams;
    for (std::size_t id = 0; id < columns_.size(); ++id) {
      streams.push_back(columns_[id]->finish());
      index_bytes_ +=
          list(Stream::kRowIndex, id, section_.add(columns_[id]->row_index(), context_));
    }
    for (std::size_t id = 0; id < columns_.size(); ++id) {
      for (Stream& stream : streams[id])
        data_bytes_ += list(stream.kind(), id, section_.add(stream));
      footer.message(kEncodings, columns_[id]->encoding());
      statistics_.push_back(columns_[id]->statistics());
      statistics_message_.message(1, statistics_.back().message(tail_.nodes[id]));
      columns_[id].reset();
    }
    footer_bytes_ = section_.add(footer.text(kWriterZone, "GMT"), context_);
  }

  void commit() override {
    if (columns_.empty()) return;
    enum : std::uint8_t { kOffset = 1, kIndexBytes, kDataBytes, kFooterBytes, kRows };
    begin_file(output_);
    tail_.stripes.emplace_back()
        .number(kOffset, placement_.claim(section_.pieces()))
        .number(kIndexBytes, index_bytes_)
        .number(kDataBytes, data_bytes_)
        .number(kFooterBytes, footer_bytes_)
        .number(kRows, context_.estimate.rows());
    tail_.stripe_statistics.message(1, statistics_message_);
    for (std::size_t id = 0; id < statistics_.size(); ++id) {
      tail_.statistics[id].add(statistics_[id]);
      tail_.are_texts_bounded &= !statistics_[id].lacks_greatest_text(tail_.nodes[id]);
    }
  }

  void store() override {
    placement_.fill();
    section_ = {};
  }

 private:
  void end_group() {
    for (const auto& column : columns_) column->end_group();
    rows_in_group_ = 0;
  }

  Output& output_;
  Tail& tail_;
  GroupContext context_;
  std::vector<std::unique_ptr<Column>> columns_;
  std::size_t rows_in_group_ = 0;
  Section section_;
  std::uint64_t index_bytes_ = 0;
  std::uint64_t data_bytes_ = 0;
  std::uint64_t footer_bytes_ = 0;
  std::vector<Statistics> statistics_;
  Message statistics_message_;
  Placement placement_;
};

Message file_footer(const Tail& tail, std::uint64_t content_bytes) {
  enum : std::uint8_t {
    kHeaderBytes = 1,
    kContentBytes,
    kStripes,
    kTypes,
    kMetadata,
    kRows,
    kStatistics,
    kIndexStride,
    kWriter,
    kCalendar = 11,
    kSoftware,
  };
  constexpr int kUnregisteredWriter = INT32_MAX;
  constexpr int kProlepticGregorian = 2;
  Message footer;
  footer.number(kHeaderBytes, kOrcMagic.size()).number(kContentBytes, content_bytes);
  for (const Message& stripe : tail.stripes) footer.message(kStripes, stripe);
  for (std::size_t id = 0; id < tail.nodes.size(); ++id) {
    footer.message(kTypes, type_message(tail.nodes[id]));
    footer.message(kStatistics, tail.statistics[id].message(tail.nodes[id]));
  }
  for (std::int64_t at = 0; tail.metadata && at < tail.metadata->size(); ++at) {
    const std::string& key = tail.metadata->key(at);
    if (key == kMadeUpNamesKey) continue;
    footer.message(kMetadata, Message().text(1, key).text(2, tail.metadata->value(at)));
  }
  return footer.number(kRows, tail.statistics[0].values)
      .number(kIndexStride, kRowsPerGroup)
      .number(kWriter, kUnregisteredWriter)
      .number(kCalendar, kProlepticGregorian)
      .text(kSoftware, "cleave " CLEAVE_VERSION);
}

int compression_kind(arrow::Compression::type codec) {
  using Codec = arrow::Compression;
  constexpr std::array kByKind{Codec::UNCOMPRESSED, Codec::GZIP, Codec::SNAPPY,
                               Codec::LZO,          Codec::LZ4,  Codec::ZSTD};
  return static_cast<int>(std::ranges::find(kByKind, codec) - kByKind.begin());
}

class OrcSink final : public Sink {
 public:
  OrcSink(std::unique_ptr<Output> output, const Options& options)
      : output_(std::move(output)),
        options_(options),
        codec_(codec_of(options)),
        needs_(needs_of(*output_, *arrow::schema({}), kLargestStripe)) {}

  [[nodiscard]] SinkNeeds needs() const override { return needs_; }

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    output_->restart();
    tail_.emplace(options_.old_readers ? *schema_for_old_readers(*schema, options_) : *schema);
    needs_ = needs_of(*output_, *schema, kLargestStripe);
  }

  std::unique_ptr<Part> new_part() override {
    return std::make_unique<Stripe>(*output_, *tail_, new_context());
  }

  void finish() override {
    enum : std::uint16_t {
      kFooterBytes = 1,
      kCompression,
      kBlockBytes,
      kVersion,
      kMetadataBytes,
      kWriterVersion,
      kMagicField = 8000,
    };
    constexpr std::array<std::uint64_t, 2> kHive012{0, 12};
    constexpr int kFirstOfOtherWriters = 6;
    begin_file(*output_);
    GroupContext context = new_context();
    Section section;
    Message postscript;
    // Hive 3 fails on stripe statistics without a string maximum, and later versions may skip a
    // stripe without a minimum. All versions can read a file that has no stripe statistics.
    postscript.number(kMetadataBytes, tail_->are_texts_bounded
                                          ? section.add(tail_->stripe_statistics, context)
                                          : 0);
    postscript.number(kFooterBytes, section.add(file_footer(*tail_, output_->size()), context))
        .number(kCompression, compression_kind(codec_))
        .number(kBlockBytes, context.page_bytes)
        .numbers(kVersion, kHive012)
        .number(kWriterVersion, kFirstOfOtherWriters)
        .text(kMagicField, kOrcMagic);
    for (const std::string_view piece : section.pieces()) output_->append(piece);
    output_->append(std::string(postscript.view()) + static_cast<char>(postscript.view().size()));
    output_->finish();
  }

 private:
  [[nodiscard]] GroupContext new_context() const {
    return {Compressor(codec_, true), RowEstimate(needs()),
            block_bytes_for(tail_->nodes.size(), codec_), options_.old_readers};
  }

  std::unique_ptr<Output> output_;
  Options options_;
  arrow::Compression::type codec_;
  SinkNeeds needs_;
  std::optional<Tail> tail_;
};

}  // namespace
}  // namespace cleave::columnar::orc_format

std::unique_ptr<cleave::Sink> cleave::orc_sink(std::unique_ptr<Output> output,
                                               const Options& options) {
  return std::make_unique<columnar::orc_format::OrcSink>(std::move(output), options);
}
