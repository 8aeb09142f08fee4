// `are_clearly_new` of listing.h.
#include <algorithm>
#include <set>

#include "contract/feeds/files/file_text.h"
#include "contract/feeds/files/listing.h"

namespace cleave {
namespace {

// The marks of a file's first lines, or nothing unless it is plain and ends with a record end.
std::string first_marks(Input& input, const Options& options, const Control* control) {
  constexpr std::uint64_t kHeadBytes = 64 << 10;
  if (!input.stored_size() || input.archive() != nullptr) return "";
  try {
    const auto content = input.open({.binary = true, .control = control});
    if (!content->seekable()) return "";
    const std::uint64_t size = content->size().value_or(0);
    std::string last_bytes(std::min<std::uint64_t>(size, kMaxSeparatorBytes), '\0');
    content->read_at(size - last_bytes.size(), last_bytes);
    if (!ends_in_record_end(last_bytes, options)) return "";
    return take_fingerprint(input, options, {}, control, kHeadBytes).marks;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData && error.kind() != ErrorKind::kIo) throw;
    return "";  // The inspection reports it.
  }
}

}  // namespace

bool are_clearly_new(const Listing& listing, const Options& options, const Control* control) {
  constexpr std::size_t kMostFilesToSample = 64;
  // The first line may be a header, which all files share.
  constexpr std::size_t kStartDigits = 2 * kMarkDigits;
  const Ledger& ledger = listing.ledger;
  // Content that a correction has replaced is known only by its hash.
  if (listing.candidates.size() > kMostFilesToSample || !ledger.state().corrected.empty())
    return false;
  std::set<std::string> starts;
  return std::ranges::all_of(listing.candidates, [&](const InboxFile& file) {
    if (file.previous != nullptr || file.fingerprint) return false;
    const std::string marks = first_marks(*file.input, options, control);
    const std::string start = marks.substr(0, kStartDigits);
    return start.size() == kStartDigits && starts.insert(start).second &&
           !ledger.has_start(start) && ledger.sizes_of_prefixes(marks).empty();
  });
}

}  // namespace cleave
