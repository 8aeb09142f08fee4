#include "contract/feeds/files/fingerprint.h"

#include <algorithm>

#include "contract/feeds/files/file_text.h"
#include "contract/input_bytes.h"
#include "core/dialect.h"
#include "core/digest.h"
#include "formats/list.h"
#include "formats/sample.h"

namespace cleave {
namespace {

// Like those in the header, these must never change.
constexpr std::uint64_t kGrowthDivisor = 8;
constexpr std::uint64_t kLongestWaitForBreak = 512;  // Records may end in something else.

class Fingerprinter {
 public:
  explicit Fingerprinter(const std::set<std::uint64_t>& sizes) : sizes_(sizes) {}

  void add(std::string_view bytes) {
    last_ += bytes.substr(bytes.size() - std::min(bytes.size(), kMaxSeparatorBytes));
    last_.erase(0, last_.size() - std::min(last_.size(), kMaxSeparatorBytes));
    for (std::size_t at = 0; (at = next_mark_in(bytes)) < bytes.size(); bytes.remove_prefix(at)) {
      hash(bytes.substr(0, at));
      mark();
    }
    hash(bytes);
  }

  Fingerprint finish(const Options& options) && {
    fingerprint_.ends_in_record_end = ends_in_record_end(last_, options);
    fingerprint_.hash = digest_.labelled();
    return std::move(fingerprint_);
  }

 private:
  // The offset in `bytes` at which the next mark is due, or their size if none is.
  [[nodiscard]] std::size_t next_mark_in(std::string_view bytes) const {
    const std::uint64_t latest = due_ + kLongestWaitForBreak - fingerprint_.size;
    const std::uint64_t earliest = due_ - std::min(due_, fingerprint_.size);
    const std::uint64_t end = std::min<std::uint64_t>(latest, bytes.size());
    std::uint64_t at = std::min(earliest, end);
    while (at < end && bytes[at] != '\n' && bytes[at] != '\r') ++at;
    return at;
  }

  void mark() {
    constexpr std::uint64_t kPastLineBreak = 2;  // CRLF gets one mark.
    digest_.append_first_digits(kMarkDigits, fingerprint_.marks);
    fingerprint_.marked_size = fingerprint_.size;
    const bool marks_each = fingerprint_.marks.size() < kLinesMarkedEach * kMarkDigits;
    due_ =
        fingerprint_.size + kPastLineBreak + (marks_each ? 0 : fingerprint_.size / kGrowthDivisor);
  }

  void hash(std::string_view bytes) {
    while (!bytes.empty()) {
      const auto wanted = sizes_.upper_bound(fingerprint_.size);
      const std::string_view piece =
          bytes.substr(0, wanted == sizes_.end() ? bytes.size() : *wanted - fingerprint_.size);
      digest_.add(piece);
      fingerprint_.size += piece.size();
      bytes.remove_prefix(piece.size());
      if (wanted != sizes_.end() && *wanted == fingerprint_.size) {
        fingerprint_.prefixes[fingerprint_.size] = digest_.labelled();
      }
    }
  }

  const std::set<std::uint64_t>& sizes_;
  Digest digest_{Digest::kXxh128};
  Fingerprint fingerprint_;
  std::string last_;  // The last bytes so far.
  std::uint64_t due_ = 0;
};

}  // namespace

std::string_view Fingerprint::mark_at_end() const {
  return std::string_view(hash).substr(hash.find(':') + 1, kMarkDigits);
}

std::set<std::uint64_t> SizesByMarks::prefixes_of(std::string_view marks) const {
  std::set<std::uint64_t> sizes;
  for (std::size_t size = 0; size <= marks.size(); size += kMarkDigits) {
    const auto found = sizes_.find(marks.substr(0, size));
    if (found != sizes_.end()) sizes.insert(found->second.begin(), found->second.end());
  }
  return sizes;
}

Fingerprint take_fingerprint(Input& input, const Options& options,
                             const std::set<std::uint64_t>& sizes, const Control* control,
                             std::uint64_t enough) {
  Formats formats;  // They must outlive the text of a sheet.
  std::unique_ptr<Text> content = input.open({.binary = true, .control = control});
  // Any other zip has been replaced by its members.
  if (read_range(*content, 0, 4) == "PK\3\4") {
    formats = formats_for(options);
    content = open_input(formats, input, options, control);
  }
  Fingerprinter hasher(sizes);
  read_text(*content, control, [&](std::string_view bytes) { hasher.add(bytes); }, enough);
  return std::move(hasher).finish(options);
}

Fingerprint take_body_fingerprint(Input& input, const Options& options, std::uint64_t tail_begin,
                                  const Control* control) {
  const Formats formats = formats_for(options);
  const std::unique_ptr<Text> text = open_input(formats, input, options, control);
  std::uint64_t size = tail_begin;
  if (!is_sheet(formats, *text, options)) {
    skip_to(*text, tail_begin);
    size = text->source_of(tail_begin, tail_begin + 1).offset;
  }
  return take_fingerprint(input, options, {}, control, size);
}

}  // namespace cleave
