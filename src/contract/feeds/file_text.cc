#include "contract/feeds/file_text.h"

#include <algorithm>
#include <array>
#include <utility>

#include "contract/stored_file.h"
#include "read/plan.h"

namespace cleave {
namespace {

using RecordEnds = std::array<std::string, 3>;

RecordEnds record_ends(const Options& options, const Layout* layout = nullptr) {
  const std::string found = layout != nullptr ? layout->dialect.record_end : "";
  const std::string own = options.in.expanded().record_end.value_or(found);
  return {own.empty() ? "\n" : own, "\n", "\r"};
}

}  // namespace

bool ends_in_record_end(std::string_view last_bytes, const Options& options) {
  const auto ends_in_one = [ends = record_ends(options)](std::string_view bytes) {
    return bytes.empty() ||
           std::ranges::any_of(ends, [&](const std::string& end) { return bytes.ends_with(end); });
  };
  // UTF-16 puts a NUL after a line feed, and DOS a Ctrl-Z after the file.
  const std::size_t last = last_bytes.find_last_not_of(std::string_view("\0\x1a", 2));
  return options.from == "framed" || ends_in_one(last_bytes) ||
         ends_in_one(last_bytes.substr(0, last + 1));
}

const Layout* FileText::layout() {
  if (!std::exchange(is_sniffed_, true)) {
    try {
      const InputFormat format = input_format(options_);
      const auto opened = input_.open({options_.in.encoding, format.is_binary, true, control_});
      layout_ = format.find_layout(*opened, opened->size().value_or(kUnknownEnd), options_);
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
  return options_.from == "log" || !options_.layout.empty() ||
         (layout() != nullptr && layout()->is_log());
}

bool FileText::has_record(bool whole) {
  constexpr std::size_t kLongestLook = 64 << 10;
  if (layout() == nullptr) return false;
  const std::string body = text(layout()->data_start, kLongestLook);
  const std::size_t first = body.find_first_not_of(" \t\r\n\x1a");
  if (first == std::string::npos) return false;
  const auto follows = [&](const std::string& end) { return body.find(end, first) != body.npos; };
  return !whole || body.size() == kLongestLook ||
         std::ranges::any_of(record_ends(options_, layout()), follows);
}

// An upload may stall right after a line break within quotes. That record was then rejected.
bool FileText::ends_inside_quotes(const PartOf& loaded) {
  if (!loaded.is_last() || loaded.input->last.records.rejected == 0 || layout() == nullptr ||
      layout()->syntax != Syntax::kFields || layout()->dialect.quote.empty()) {
    return false;
  }
  const auto opened = input_.open({.encoding = options_.in.encoding, .control = control_});
  const std::uint64_t begin = std::max(layout()->data_start, loaded.part->begin);
  const std::uint64_t open = before_open_quote(*opened, layout()->dialect, begin, loaded.part->end);
  // If the quote stays open in the longer file too, it is a broken one.
  constexpr std::size_t kLongestLook = 1 << 20;
  return open < loaded.part->end &&
         text(loaded.part->end, kLongestLook).find(layout()->dialect.quote) != std::string::npos;
}

Seam FileText::seam_after(const PartOf& loaded) {
  const std::uint64_t end = loaded.part->end;
  const std::size_t reach = std::min<std::uint64_t>(kMaxSeparatorBytes, end);
  const std::string around = text(end - reach, reach + kMaxSeparatorBytes);
  const std::string_view before = std::string_view(around).substr(0, reach);
  const std::string_view after = std::string_view(around).substr(before.size());
  if (after.empty()) return Seam::kAtEnd;
  if (options_.from == "framed") return Seam::kAfterRecordEnd;
  if (ends_inside_quotes(loaded)) return Seam::kInsideRecord;
  Seam seam = Seam::kInsideRecord;
  for (const std::string& mark :
       record_ends(options_, before.ends_with('\n') ? nullptr : layout())) {
    if (before.ends_with(mark)) return Seam::kAfterRecordEnd;
    if (after.starts_with(mark)) seam = Seam::kBeforeRecordEnd;
  }
  return seam;
}

}  // namespace cleave
