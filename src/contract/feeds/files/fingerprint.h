#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/control.h"
#include "io/input.h"

namespace cleave {

// Ledgers store marks, so the way in which they are made must never change.
inline constexpr std::size_t kMarkDigits = 10;
inline constexpr std::size_t kLinesMarkedEach = 24;

/// For some sizes, the hash of an input's first so many bytes.
using PrefixHashes = std::map<std::uint64_t, std::string>;

/// What tells a file's content from others after the file is gone. All of it is about the bytes
/// after decompression.
///
/// The hash recognises a file that equals or extends this one. The marks recognise one that was cut
/// short. A mark is the start of the hash of all bytes before a line break. Each of the first lines
/// has one; after those, a mark is due whenever the file has grown by an eighth. So the marks of a
/// file's start are the start of the file's marks.
struct Fingerprint {
  std::uint64_t size = 0;
  std::string hash;
  std::string marks;
  std::uint64_t marked_size = 0;  ///< The bytes that the last mark covers.
  std::string last_bytes;
  PrefixHashes prefixes;

  /// The mark that a longer file has next, if this one ends right before one of its line breaks.
  [[nodiscard]] std::string_view mark_at_end() const;
};

/// The sizes of some contents, by their marks, which must outlive this.
class SizesByMarks {
 public:
  void add(std::string_view marks, std::uint64_t size) { sizes_[marks].insert(size); }

  /// The sizes of those that a file with these marks may start with.
  [[nodiscard]] std::set<std::uint64_t> starts_of(std::string_view marks) const;

 private:
  std::unordered_map<std::string_view, std::set<std::uint64_t>> sizes_;
};

/// These two hash the prefixes of those `sizes` that the input reaches. The first reads no further.
PrefixHashes hash_prefixes(Input& input, const std::set<std::uint64_t>& sizes,
                           const Control* control);
Fingerprint take_fingerprint(Input& input, const std::set<std::uint64_t>& sizes,
                             const Control* control);

}  // namespace cleave
