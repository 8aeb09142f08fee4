// `LogSample` of text_log.h.
#include <algorithm>

#include "formats/lines.h"
#include "formats/log/text_log.h"
#include "formats/log/words.h"
#include "scan/reference.h"

namespace cleave {

LogSample::LogSample(Text& text, std::uint64_t begin, std::uint64_t end, std::size_t size,
                     const Dialect& dialect, bool starts_line)
    : bytes_(std::min<std::uint64_t>(size, end - std::min(begin, end)), '\0') {
  bytes_.resize(text.read_at(begin, bytes_));
  is_whole = bytes_.size() < size;
  const ReferenceScanner scanner(dialect);
  for (std::size_t at = 0; at < bytes_.size();) {
    const std::size_t stop = scanner.find_record_end(bytes_, at);
    if (stop == bytes_.size() && !is_whole && !lines.empty()) break;
    std::string_view line =
        std::string_view(bytes_).substr(at, std::min(stop - at, kLongestSampledLine));
    if (line.find('\x1b') != std::string_view::npos)
      line = log_words::without_colours(line, plain_.emplace_back());
    if ((at > 0 || starts_line) && !trim(line).empty() && !is_comment(line, dialect)) {
      lines.push_back(line);
      offsets.push_back(begin + at);
    }
    ends_line = stop < bytes_.size();
    at = stop + scanner.record_end_at(bytes_, stop);
  }
}

}  // namespace cleave
