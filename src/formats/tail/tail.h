#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/control.h"
#include "core/options.h"
#include "formats/format.h"
#include "formats/layout.h"
#include "io/text.h"

namespace cleave {

/// A tail starts within this many bytes of the end.
inline constexpr std::uint64_t kMostTailBytes = 64 << 10;
/// The search for it reads this far back from the end, unless it has to add up a column.
inline constexpr std::uint64_t kTailSearchBytes = 256 << 10;

/// The lines below the last record: row counts, rules, notes, totals and a trailer record.
struct Tail {
  std::uint64_t begin = 0;  ///< Its offset, which is the end of the text if there is no tail.
  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;  ///< Like `--skip-footer`, it does not count blank ones.
  std::uint64_t blank_lines = 0;
  std::uint64_t blank_lines_above = 0;  ///< Those of them that it starts with.
  std::vector<std::string> texts;       ///< The lines that have any, from the top.

  /// The numbers of records that would agree with `count_line`, if a line states a count.
  std::vector<std::uint64_t> stated_counts;
  std::string count_line;

  /// If the lines could as well be records: why, as in "may be a total or a record".
  std::string doubt;
  std::string failure;             ///< A line of it that reports an error, if any.
  std::vector<std::string> notes;  ///< About records that resemble a tail.
};

struct TailSearch {
  const Format& format;
  const Layout& layout;
  const Options& options;
  Text& text;  ///< Its last `kTailSearchBytes` before `end` must not have been released.
  std::uint64_t end;
  /// Opens the input again, to add up a stream. It gives null for a pipe that was not kept.
  std::function<std::unique_ptr<Text>()> reopen;
  const Control* control = nullptr;
  std::uint64_t read_before = 0;       ///< An earlier read took the text before this for records.
  std::vector<bool> is_declared_text;  ///< By column. It is empty if none is declared.
  bool takes_samples_only = false;     ///< As on a driver, which leaves longer reads to tasks.
};

/// A search that `takes_samples_only` would have to add up all of a file.
struct SamplesNotEnough : std::exception {};

/// Whether the reader looks for a tail by itself.
/// Databases and Spark write none.
inline bool seeks_tail(const Format& format, const Layout& layout, const Options& options) {
  return format.has_tail && !options.skip_footer && !layout.names.empty() &&
         !options.in.is_database() && options.in.preset != "spark";
}

/// The tail starts at the first line that shows signs of being no record, and has no record and no
/// other table below it.
Tail find_tail(const TailSearch& search);

/// "Skipped 2 lines below the table: 'Total,,7', '(3 rows)'; ..."
std::string describe_skipped(const Tail& tail);

/// What to ask the user if the tail has a `doubt`.
std::string describe_doubt(const Tail& tail);

}  // namespace cleave
