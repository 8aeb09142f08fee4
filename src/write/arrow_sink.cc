// The Arrow IPC file format. Parts serialise their batches side by side. Arrow's own file writer
// is then shown only each message's size, so that it can list them in the footer.
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/compression.h>

#include <string>
#include <utility>
#include <vector>

#include "core/arrow_check.h"
#include "write/columnar/buffer.h"
#include "write/plain_layout.h"
#include "write/sinks.h"

namespace cleave {
namespace {

constexpr std::size_t kArrowPartBytes = 2 << 20;

/// Takes the output of Arrow's file writer. It keeps the header and footer, and only counts the
/// batches' bytes, which the parts write themselves.
class FrameStream final : public arrow::io::OutputStream {
 public:
  std::string kept;
  bool keeps = true;

  arrow::Status Write(const void* data, std::int64_t size) override {
    if (keeps) kept.append(static_cast<const char*>(data), size);
    position_ += size;
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  std::int64_t position_ = 0;
};

arrow::ipc::IpcWriteOptions ipc_options(const std::string& compression) {
  arrow::ipc::IpcWriteOptions options;
  options.use_threads = false;
  if (compression == "zstd" || compression == "lz4") {
    options.codec = unwrap(arrow::util::Codec::Create(
        compression == "zstd" ? arrow::Compression::ZSTD : arrow::Compression::LZ4_FRAME));
  } else if (!compression.empty() && compression != "none") {
    throw Error(ErrorKind::kUsage,
                "Arrow files cannot be compressed with " + compression + "; use zstd or lz4");
  }
  return options;
}

class ArrowSink final : public Sink {
 public:
  ArrowSink(std::unique_ptr<Output> output, const Options& options)
      : output_(std::move(output)), options_(ipc_options(options.compression)) {}

  [[nodiscard]] SinkNeeds needs() const override {
    return {.part_bytes = kArrowPartBytes, .can_restart = output_->seekable()};
  }

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    output_->restart();
    schema_ = plain_layout(schema);  // A file can hold only one dictionary for each column.
    const arrow::ipc::DictionaryFieldMapper dictionaries(*schema_);
    if (dictionaries.num_fields() > 0) {
      throw Error(ErrorKind::kUsage,
                  "a dictionary in a union, list view or extension type cannot be written; cast "
                  "it to its values first");
    }
    frame_ = std::make_unique<FrameStream>();
    writer_ = unwrap(arrow::ipc::internal::MakePayloadFileWriter(frame_.get(), schema_, options_));
    arrow::ipc::IpcPayload payload;
    check(arrow::ipc::GetSchemaPayload(*schema_, options_, dictionaries, &payload));
    check(writer_->Start());
    check(writer_->WritePayload(payload));
    frame_->keeps = false;
  }

  [[nodiscard]] std::unique_ptr<Part> new_part() override {
    return std::make_unique<ArrowPart>(*this);
  }

  void finish() override {
    frame_->keeps = true;
    check(writer_->Close());
    flush_frame();
    output_->finish();
  }

 private:
  class ArrowPart final : public Part {
   public:
    explicit ArrowPart(ArrowSink& sink) : sink_(sink), placement_(*sink.output_) {}

    void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      if (batch->num_rows() == 0) return;
      arrow::ipc::IpcPayload& payload = messages_.emplace_back();
      check(arrow::ipc::GetRecordBatchPayload(*in_plain_layout(*batch, sink_.schema_),
                                              sink_.options_, &payload));
      const std::int64_t size = arrow::ipc::GetPayloadSize(payload, sink_.options_);
      if (bytes_.empty()) bytes_.room(2 * kArrowPartBytes);
      arrow::io::FixedSizeBufferWriter out(arrow::MutableBuffer::Wrap(bytes_.extend(size), size));
      std::int32_t metadata_size = 0;
      check(arrow::ipc::WriteIpcPayload(payload, sink_.options_, &out, &metadata_size));
      payload.body_buffers = {std::make_shared<arrow::Buffer>(nullptr, payload.body_length)};
    }

    void commit() override {
      sink_.flush_frame();
      for (const auto& message : messages_) check(sink_.writer_->WritePayload(message));
      placement_.claim(bytes_.view());
    }

    void store() override { placement_.fill(); }

   private:
    ArrowSink& sink_;
    Placement placement_;
    columnar::Bytes bytes_;
    std::vector<arrow::ipc::IpcPayload> messages_;
  };

  void flush_frame() { output_->append(std::exchange(frame_->kept, {})); }

  std::unique_ptr<Output> output_;
  const arrow::ipc::IpcWriteOptions options_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<FrameStream> frame_;
  std::unique_ptr<arrow::ipc::internal::IpcPayloadWriter> writer_;
};

}  // namespace

std::unique_ptr<Sink> arrow_sink(std::unique_ptr<Output> output, const Options& options) {
  return std::make_unique<ArrowSink>(std::move(output), options);
}

}  // namespace cleave
