#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/control.h"
#include "core/options.h"
#include "io/input.h"

namespace cleave {

// Ledgers store marks, so the way they are computed must never change.
inline constexpr std::size_t kMarkDigits = 10;
inline constexpr std::size_t kLinesMarkedEach = 24;

/// Identifies a file's content, after decompression, even when the file is gone. The content of a
/// workbook is the text of its sheet, since its bytes change each time that it is saved.
///
/// The hash recognises a file that equals or extends this one, and the marks a truncated copy. A
/// mark is the first digits of the hash of all bytes before a line break. Each of the first lines
/// has one, and then one is due whenever the file has grown by an eighth. So if one file is a
/// prefix of another, its marks are a prefix of the other's too.
struct Fingerprint {
  std::uint64_t size = 0;
  std::string hash;
  std::string marks;
  std::uint64_t marked_size = 0;  ///< The bytes that the last mark covers.
  bool ends_in_record_end = true;
  std::map<std::uint64_t, std::string> prefixes;  ///< The hash of the first N bytes, by N.

  /// The next mark of a longer file, if this one ends right before a line break of that file.
  [[nodiscard]] std::string_view mark_at_end() const;
};

/// File sizes, indexed by the files' marks, which must outlive this.
class SizesByMarks {
 public:
  void add(std::string_view marks, std::uint64_t size) { sizes_[marks].insert(size); }

  /// The sizes of the files that may be a prefix of one with these marks.
  [[nodiscard]] std::set<std::uint64_t> prefixes_of(std::string_view marks) const;

 private:
  std::unordered_map<std::string_view, std::set<std::uint64_t>> sizes_;
};

/// Also hashes the prefixes of those `sizes` that the input reaches. It takes no more than
/// `enough` bytes.
Fingerprint take_fingerprint(Input& input, const Options& options,
                             const std::set<std::uint64_t>& sizes, const Control* control,
                             std::uint64_t enough = UINT64_MAX);

/// That of the content before the tail, which starts at this offset of the text. A file that is
/// sent again with more records has another total, but it starts with the same body.
Fingerprint take_body_fingerprint(Input& input, const Options& options, std::uint64_t tail_begin,
                                  const Control* control);

}  // namespace cleave
