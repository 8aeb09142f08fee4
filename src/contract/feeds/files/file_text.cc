#include "contract/feeds/files/file_text.h"

#include <algorithm>
#include <utility>

#include "contract/input_bytes.h"
#include "formats/delimited/quotes.h"
#include "formats/list.h"
#include "formats/plan.h"

namespace cleave {

bool ends_in_record_end(std::string_view last_bytes, const Options& options) {
  std::string end = options.in.expanded().record_end.value_or("");
  if (end.empty()) end = "\n";
  // UTF-16 puts a NUL after a line feed, DOS a Ctrl-Z after the file, and editors a line break.
  for (const std::string_view added :
       {std::string_view(), std::string_view("\0\x1a", 2), std::string_view("\r\n")}) {
    const std::string_view rest = last_bytes.substr(0, last_bytes.find_last_not_of(added) + 1);
    if (last_bytes.empty() || rest.ends_with(end)) return true;
  }
  return std::ranges::any_of(formats_for(options),
                             [&](const auto& format) { return format->is_whole(last_bytes); });
}

const Layout* FileText::layout() {
  if (!std::exchange(is_sniffed_, true)) {
    try {
      const Formats formats = formats_for(options_);
      const auto opened = open_input(formats, input_, options_, control_);
      const std::uint64_t end = opened->size().value_or(kUnknownEnd);
      const auto& format = recognise(formats, *opened, end, options_);
      is_binary_ = format->is_binary;
      layout_ = format->find_layout(*opened, end, options_);
      layout_->format = format;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kData) throw;
    }
  }
  return layout_ ? &*layout_ : nullptr;
}

std::string FileText::text(std::uint64_t offset, std::size_t count) const {
  return text_at(input_, {options_.in.encoding, is_binary_, true, control_}, offset, count);
}

bool FileText::is_log() {
  return asks_for_log(options_) || (layout() != nullptr && layout()->is_log);
}

bool FileText::is_typed() {
  return layout() != nullptr && (layout()->typed || layout()->format->is_sheet);
}

bool FileText::has_record(bool whole) {
  constexpr std::size_t kLongestLook = 64 << 10;
  if (layout() == nullptr) return false;
  if (is_typed()) return layout()->typed ? layout()->typed->count > 0 : !layout()->names.empty();
  const std::string body = text(layout()->data_start, kLongestLook);
  const std::size_t first = body.find_first_not_of(" \t\r\n\x1a");
  if (first == std::string::npos) return false;
  return !whole || body.size() == kLongestLook || body.find(record_end(), first) != body.npos;
}

std::string FileText::record_end() {
  const std::string end =
      layout() != nullptr ? layout()->dialect.record_end : options_.in.record_end.value_or("");
  return end.empty() ? "\n" : end;
}

// An upload may stall within a character, or right after a line break inside quotes. The load then
// seemed to end between records, but in fact rejected half of one.
bool FileText::was_rejected_for_its_cut(const EarlierLoad& loaded) {
  if (!loaded.may_end_in_reject) return false;
  const auto opened = input_.open({.encoding = options_.in.encoding, .control = control_});
  const std::string encoding = opened->encoding();
  const std::uint64_t unit = encoding.starts_with("UTF-16")   ? 2
                             : encoding.starts_with("UTF-32") ? 4
                                                              : 1;
  if (loaded.size % unit != 0) return true;
  if (layout() == nullptr || !layout()->format->is_delimited || layout()->dialect.quote.empty()) {
    return false;
  }
  const std::uint64_t begin = std::max(layout()->data_start, loaded.begin);
  const std::uint64_t open = before_open_quote(*opened, layout()->dialect, begin, loaded.end);
  // If the rest of the file does not close the quote either, the record is just malformed.
  constexpr std::size_t kLongestLook = 1 << 20;
  return open < loaded.end &&
         text(loaded.end, kLongestLook).find(layout()->dialect.quote) != std::string::npos;
}

Boundary FileText::boundary_after(const EarlierLoad& loaded) {
  // A longer Parquet file has another footer, so all of it must be read again.
  if (is_typed()) return Boundary::kInsideRecord;
  const std::uint64_t end = loaded.end;
  const std::size_t reach = std::min<std::uint64_t>(2 * kMaxSeparatorBytes, end);
  const std::string around = text(end - reach, reach + kMaxSeparatorBytes);
  const std::string_view before = std::string_view(around).substr(0, reach);
  const std::string_view after = std::string_view(around).substr(before.size());
  if (is_binary_) return after.empty() ? Boundary::kAtEnd : Boundary::kAfterRecordEnd;
  if (was_rejected_for_its_cut(loaded)) return Boundary::kInsideRecord;
  if (after.empty()) return Boundary::kAtEnd;

  const bool escapes_ends = layout() != nullptr && !layout()->dialect.escapes_only_in_quotes;
  const std::string escape = escapes_ends ? layout()->dialect.escape : "";
  const auto ends_in_escape = [&](std::string_view text) {
    return (text.size() - (text.find_last_not_of(escape) + 1)) % 2 == 1;
  };
  const std::string mark = record_end();
  if (before.ends_with(mark) && !ends_in_escape(before.substr(0, before.size() - mark.size()))) {
    return Boundary::kAfterRecordEnd;
  }
  // If release 0.1.0 loaded a CR without its LF, the CR became part of the last value.
  const bool is_before =
      mark == "\n" ? (after.starts_with('\n') || after.starts_with("\r\n") || after == "\r") &&
                         !before.ends_with('\r')
                   : after.starts_with(mark);
  return is_before && !ends_in_escape(before) ? Boundary::kBeforeRecordEnd
                                              : Boundary::kInsideRecord;
}

}  // namespace cleave
