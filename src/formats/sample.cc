#include "formats/sample.h"

#include <algorithm>

#include "core/strings.h"

namespace cleave {

std::string read_range(Text& text, std::uint64_t begin, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(text.read_at(begin, bytes));
  return bytes;
}

void skip_to(Text& text, std::uint64_t offset) {
  constexpr std::uint64_t kStep = 1 << 20;
  for (std::uint64_t at = 0; !text.seekable() && at < offset; at += kStep) {
    read_range(text, at, 1);
    text.release(at);
  }
}

}  // namespace cleave

namespace cleave::sniffing {
namespace {

constexpr std::size_t kFirstSampleBytes = 64 << 10;
constexpr std::size_t kFewRows = 8;

Row summarise(std::string_view text, const Record& record, std::size_t quote_size) {
  Row row{.text = text.substr(record.begin, record.end - record.begin),
          .begin = record.begin,
          .next = record.next,
          .status = record.status};
  if (record.status != RecordStatus::kOk) return row;
  row.width = record.field_count;
  row.cells.reserve(std::min(row.width, Row::kMostCells));
  for (const FieldSpan field : record.fields) {
    const std::size_t margin = field.quoted ? quote_size : 0;
    const std::size_t size = field.end - field.begin - 2 * margin;
    const std::string_view raw = text.substr(field.begin + margin, size);
    const Cell cell{trim(raw), field.quoted, raw};
    row.ends_empty = cell.is_empty();
    row.filled += row.ends_empty ? 0 : 1;
    if (row.cells.size() < Row::kMostCells) row.cells.push_back(cell);
  }
  row.filled += record.has_unlisted_text ? 1 : 0;
  return row;
}

}  // namespace

Sample::Sample(Text& text, std::uint64_t end, std::uint64_t record_limit)
    : text_(text),
      end_(std::min(end, text.size().value_or(end))),
      most_(record_limit + kFirstSampleBytes) {
  fill(kFirstSampleBytes);
}

void Sample::fill(std::size_t size) {
  const std::size_t held = bytes_.size();
  const std::size_t wanted = std::min<std::uint64_t>(size, end_ - offset_);
  if (!at_end_ && wanted > held) {
    bytes_.resize(wanted);
    bytes_.resize(held + text_.read_at(offset_ + held, std::span(bytes_).subspan(held)));
  }
  at_end_ = at_end_ || bytes_.size() < wanted || offset_ + bytes_.size() == end_;
}

void Sample::grow() { fill(std::min(4 * bytes_.size(), most_)); }

void Sample::advance(std::size_t bytes) {
  bytes_.erase(0, bytes);
  offset_ += bytes;
  fill(kFirstSampleBytes);
}

void Sample::truncate(std::size_t size) {
  bytes_.resize(size);
  end_ = offset_ + size;
}

std::uint64_t Sample::skip_lines(std::uint64_t count, std::string_view line_break) {
  std::uint64_t skipped = 0;
  std::size_t at = 0;
  while (skipped < count) {
    if (const std::size_t found = bytes_.find(line_break, at); found != std::string::npos) {
      at = found + line_break.size();
      ++skipped;
    } else if (at_end_) {
      skipped += at < bytes_.size() ? 1 : 0;
      at = bytes_.size();
      break;
    } else {
      advance(std::max(at, bytes_.size() - line_break.size()));  // A break may straddle the cut.
      at = 0;
    }
  }
  advance(at);
  return skipped;
}

std::vector<Row> scan_rows(Window window, const ReferenceScanner& scanner, Effort effort) {
  std::vector<Row> rows;
  Record record;
  std::size_t with_content = 0;
  for (std::size_t at = 0; at < window.text.size(); at = record.next) {
    if (with_content >= effort.rows || (at >= effort.bytes && with_content >= kFewRows)) break;
    scanner.scan(window.text, at, window.at_end, record);
    if (record.status == RecordStatus::kIncomplete) break;
    Row row = summarise(window.text, record, scanner.dialect().quote.size());
    with_content += row.has_content() ? 1 : 0;
    // Two rows stand for any run of empty ones, so that blank lines cannot fill memory.
    const bool extends_gap = !row.has_content() && rows.size() >= 2 && !rows.back().has_content() &&
                             !rows[rows.size() - 2].has_content();
    if (extends_gap) rows.pop_back();
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace cleave::sniffing
