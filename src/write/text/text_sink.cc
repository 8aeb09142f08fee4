#include "write/text/text_sink.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>

#include "core/error.h"
#include "write/text/text_encoder.h"

namespace cleave::spelling {
namespace {

constexpr std::size_t kTextPartBytes = 2 << 20;
constexpr std::size_t kStripBytes = 64 << 10;
constexpr std::size_t kFewestStripRows = 32;
constexpr std::size_t kMostStripRows = 1024;

class TextSink final : public Sink {
 public:
  TextSink(std::unique_ptr<Output> output, const Options& options, RowFormatFactory make_format)
      : output_(std::move(output)), packing_(options), make_format_(std::move(make_format)) {}

  [[nodiscard]] SinkNeeds needs() const override {
    return {.part_bytes = kTextPartBytes, .can_restart = output_->seekable()};
  }

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    output_->restart();
    format_ = make_format_(*schema);
    has_begun_ = false;
  }

  [[nodiscard]] std::unique_ptr<Part> new_part() override {
    return std::make_unique<TextPart>(*this);
  }

  void finish() override {
    begin(false);
    output_->finish();
  }

 private:
  class TextPart final : public Part {
   public:
    explicit TextPart(TextSink& sink) : sink_(sink), placement_(*sink.output_) {
      text_.room(sink.last_part_size_ + sink.last_part_size_ / 8);
    }

    // A value that cannot be spelled is not a fault yet: the reader may have guessed wrong.
    void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      try {
        if (!failure_ && batch->num_columns() > 0) format(*batch);
      } catch (const Error&) {
        failure_ = std::current_exception();
      }
    }

    void seal() override {
      sink_.last_part_size_ = text_.size();
      starts_like_mark_ = text_.view().starts_with(kByteOrderMark);
      if (!failure_ && !text_.empty()) sink_.packing_.pack(text_);
    }

    void commit() override {
      if (failure_) std::rethrow_exception(failure_);
      if (text_.empty()) return;
      sink_.begin(starts_like_mark_);
      placement_.claim(text_.view());
    }

    void store() override { placement_.fill(); }

   private:
    void format(const arrow::RecordBatch& batch) {
      for (std::int64_t first = 0; first < batch.num_rows();) {
        const std::int64_t rows = std::min<std::int64_t>(strip_rows_, batch.num_rows() - first);
        strip_.rows = rows;
        strip_.arena.reset();
        strip_.cells.resize(strip_.rows * batch.num_columns());
        strip_.glue.clear();
        const std::size_t before = text_.size();
        sink_.format_->append_rows(batch, first, strip_, text_);
        const std::size_t fitting = kStripBytes * strip_.rows / (text_.size() - before);
        strip_rows_ = std::clamp(fitting, kFewestStripRows, kMostStripRows);
        first += rows;
      }
    }

    TextSink& sink_;
    Strip strip_;
    std::size_t strip_rows_ = kFewestStripRows;
    Bytes text_;
    Placement placement_;
    std::exception_ptr failure_;
    bool starts_like_mark_ = false;
  };

  void begin(bool rows_start_like_mark) {
    if (std::exchange(has_begun_, true)) return;
    Bytes text;
    const std::string header = format_->header();
    const bool loses_start =
        header.empty() ? rows_start_like_mark : header.starts_with(kByteOrderMark);
    if (loses_start && !packing_.wants_mark()) {
      throw Error(ErrorKind::kData,
                  "the first value starts with U+FEFF, which would be read as a byte order mark; "
                  "allow quotes, or put another column first with --columns");
    }
    text.append(packing_.wants_mark() ? kByteOrderMark : "");
    text.append(header);
    packing_.pack(text);
    output_->append(text.view());
  }

  std::unique_ptr<Output> output_;
  const Packing packing_;
  const RowFormatFactory make_format_;
  std::unique_ptr<RowFormat> format_;
  std::atomic<std::size_t> last_part_size_ = 0;  // Spares the next part most of its growing.
  bool has_begun_ = false;
};

}  // namespace

std::unique_ptr<Sink> text_sink(std::unique_ptr<Output> output, const Options& options,
                                RowFormatFactory make_format) {
  return std::make_unique<TextSink>(std::move(output), options, std::move(make_format));
}

}  // namespace cleave::spelling
