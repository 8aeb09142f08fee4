#include "contract/feeds/files/file_text.h"

#include <algorithm>
#include <utility>

#include "contract/stored_file.h"
#include "formats/delimited/quotes.h"
#include "formats/list.h"
#include "formats/plan.h"

namespace cleave {

bool ends_in_record_end(std::string_view last_bytes, const Options& options) {
  if (options.from == "framed") return true;
  std::string end = options.in.expanded().record_end.value_or("");
  if (end.empty()) end = "\n";
  // UTF-16 puts a NUL after a line feed, DOS a Ctrl-Z after the file, and editors a line break.
  for (const std::string_view added :
       {std::string_view(), std::string_view("\0\x1a", 2), std::string_view("\r\n")}) {
    const std::string_view rest = last_bytes.substr(0, last_bytes.find_last_not_of(added) + 1);
    if (last_bytes.empty() || rest.ends_with(end)) return true;
  }
  return false;
}

const Layout* FileText::layout() {
  if (!std::exchange(is_sniffed_, true)) {
    try {
      const Formats formats = formats_for(options_);
      const auto opened =
          input_.open({options_.in.encoding, formats.back()->is_binary, true, control_});
      const std::uint64_t end = opened->size().value_or(kUnknownEnd);
      const auto& format = recognise(formats, *opened, end, options_);
      layout_ = format->find_layout(*opened, end, options_);
      layout_->format = format;
    } catch (const Error& fault) {
      if (fault.kind() != ErrorKind::kData) throw;
    }
  }
  return layout_ ? &*layout_ : nullptr;
}

std::string FileText::text(std::uint64_t offset, std::size_t count) const {
  return text_at(input_, {options_.in.encoding, options_.from == "framed", true, control_}, offset,
                 count);
}

bool FileText::is_log() {
  return asks_for_log(options_) || (layout() != nullptr && layout()->is_log);
}

bool FileText::has_record(bool whole) {
  constexpr std::size_t kLongestLook = 64 << 10;
  if (layout() == nullptr) return false;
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

// An upload may stall within a character, or right after a line break within quotes. Its text then
// seems to end with a record, which was rejected.
bool FileText::was_rejected_for_its_cut(const PartOf& loaded) {
  if (!loaded.is_last() || loaded.input->last.records.rejected == 0) return false;
  const auto opened = input_.open({.encoding = options_.in.encoding, .control = control_});
  const std::string encoding = opened->encoding();
  const std::uint64_t unit = encoding.starts_with("UTF-16")   ? 2
                             : encoding.starts_with("UTF-32") ? 4
                                                              : 1;
  if (loaded.part->size % unit != 0) return true;
  if (layout() == nullptr || !layout()->format->is_delimited || layout()->dialect.quote.empty()) {
    return false;
  }
  const std::uint64_t begin = std::max(layout()->data_start, loaded.part->begin);
  const std::uint64_t open = before_open_quote(*opened, layout()->dialect, begin, loaded.part->end);
  // If the quote stays open in the longer file too, it is a broken one.
  constexpr std::size_t kLongestLook = 1 << 20;
  return open < loaded.part->end &&
         text(loaded.part->end, kLongestLook).find(layout()->dialect.quote) != std::string::npos;
}

Seam FileText::seam_after(const PartOf& loaded) {
  const std::uint64_t end = loaded.part->end;
  const std::size_t reach = std::min<std::uint64_t>(2 * kMaxSeparatorBytes, end);
  const std::string around = text(end - reach, reach + kMaxSeparatorBytes);
  const std::string_view before = std::string_view(around).substr(0, reach);
  const std::string_view after = std::string_view(around).substr(before.size());
  if (options_.from == "framed") return after.empty() ? Seam::kAtEnd : Seam::kAfterRecordEnd;
  if (was_rejected_for_its_cut(loaded)) return Seam::kInsideRecord;
  if (after.empty()) return Seam::kAtEnd;

  const bool escapes_ends = layout() != nullptr && !layout()->dialect.escapes_only_in_quotes;
  const std::string escape = escapes_ends ? layout()->dialect.escape : "";
  const auto ends_in_escape = [&](std::string_view text) {
    return (text.size() - (text.find_last_not_of(escape) + 1)) % 2 == 1;
  };
  const std::string mark = record_end();
  if (before.ends_with(mark) && !ends_in_escape(before.substr(0, before.size() - mark.size()))) {
    return Seam::kAfterRecordEnd;
  }
  // A CR that was loaded without its LF became part of the last value.
  const bool is_before =
      mark == "\n" ? (after.starts_with('\n') || after.starts_with("\r\n") || after == "\r") &&
                         !before.ends_with('\r')
                   : after.starts_with(mark);
  return is_before && !ends_in_escape(before) ? Seam::kBeforeRecordEnd : Seam::kInsideRecord;
}

}  // namespace cleave
