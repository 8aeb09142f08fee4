#include "write/text/text_sink.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "core/error.h"
#include "write/recycler.h"
#include "write/text/packing.h"

namespace cleave::spelling {
namespace {

constexpr std::size_t kTextPartBytes = 2 << 20;
constexpr std::size_t kStripBytes = 32 << 10;
constexpr std::size_t kFewestStripRows = 32;
constexpr std::size_t kMostStripRows = 1024;

struct Workspace {
  Strip strip;
  std::size_t strip_rows = kFewestStripRows;
  Bytes text;
  Bytes spare;
};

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
    explicit TextPart(TextSink& sink)
        : sink_(sink), work_(sink.workspaces_.borrow()), placement_(*sink.output_) {
      work_->text.clear();
    }

    // A value that cannot be spelled is not a fault yet: the reader may have guessed wrong.
    void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      try {
        if (!failure_ && batch->num_columns() > 0) sink_.format(*batch, *work_);
      } catch (const Error&) {
        failure_ = std::current_exception();
      }
    }

    void seal() override {
      starts_like_mark_ = work_->text.view().starts_with(kByteOrderMark);
      if (!failure_ && work_->text.size() > 0) sink_.packing_.pack(work_->text, work_->spare);
    }

    void commit() override {
      if (failure_) std::rethrow_exception(failure_);
      if (work_->text.size() == 0) return;
      sink_.begin(starts_like_mark_);
      placement_.claim(work_->text.view());
    }

    void store() override { placement_.fill(); }

   private:
    TextSink& sink_;
    Recycler<Workspace>::Loan work_;
    Placement placement_;
    std::exception_ptr failure_;
    bool starts_like_mark_ = false;
  };

  void format(const arrow::RecordBatch& batch, Workspace& work) const {
    Strip& strip = work.strip;
    for (std::int64_t first = 0; first < batch.num_rows();) {
      const std::int64_t rows = std::min<std::int64_t>(work.strip_rows, batch.num_rows() - first);
      strip.rows = rows;
      strip.arena.reset();
      strip.cells.resize(strip.rows * batch.num_columns());
      strip.glue.clear();
      const std::size_t before = work.text.size();
      format_->append_rows(batch, first, strip, work.text);
      const std::size_t fitting = kStripBytes * strip.rows / (work.text.size() - before);
      work.strip_rows = std::clamp(fitting, kFewestStripRows, kMostStripRows);
      first += rows;
    }
  }

  void begin(bool rows_start_like_mark) {
    if (std::exchange(has_begun_, true)) return;
    Bytes text;
    Bytes spare;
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
    packing_.pack(text, spare);
    output_->append(text.view());
  }

  std::unique_ptr<Output> output_;
  const Packing packing_;
  const RowFormatFactory make_format_;
  std::unique_ptr<RowFormat> format_;
  Recycler<Workspace> workspaces_;
  bool has_begun_ = false;
};

}  // namespace

std::unique_ptr<Sink> text_sink(std::unique_ptr<Output> output, const Options& options,
                                RowFormatFactory make_format) {
  return std::make_unique<TextSink>(std::move(output), options, std::move(make_format));
}

}  // namespace cleave::spelling
