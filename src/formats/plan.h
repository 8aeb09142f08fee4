#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "column/evidence.h"
#include "formats/front_end.h"
#include "read/reader.h"

namespace cleave {

inline constexpr std::uint64_t kUnknownEnd = UINT64_MAX;

/// What files with the same header share.
struct Shape {
  Layout layout;
  std::unique_ptr<FrontEnd> front_end;  ///< Null for an empty file.
  std::vector<std::size_t> places;      ///< For each field, its column among `Plan::all_names`.
  /// For each column of the result, its field, if these files have it.
  std::vector<std::optional<std::size_t>> fields;
  std::size_t group = 0;  ///< Its place in `Plan::groups`.
};

/// The inputs of one dialect. They settle their decimal marks and date orders together, and apart
/// from all others.
struct DialectGroup {
  std::string name;        ///< See `dialect_name`.
  std::string delimiters;  ///< Those that were found, which hint at the decimal mark.
  std::string first_file;
};

/// One input, and the stretch of its text that holds the records to read.
struct Source {
  Input* input = nullptr;
  std::shared_ptr<Shape> shape;
  std::uint64_t begin = 0;
  std::uint64_t end = kUnknownEnd;
  std::uint64_t first_line = 1;  ///< The line at `begin`.
  bool is_seekable = false;
  Counts skipped;  ///< Outside that stretch.
  /// The start of a record, from which on the records are another split's. Those before it may
  /// still look ahead as far as `end`.
  std::uint64_t stop = kUnknownEnd;
  std::shared_ptr<SkippedFooter> footer;  ///< Only if the job has extents.

  [[nodiscard]] std::uint64_t until() const { return std::min(end, stop); }
};

/// How a column's text is prepared. Its name and declared type are in its `ColumnPrior`.
struct ColumnPlan {
  std::vector<std::string> nulls;
  std::shared_ptr<const Cleaner> cleaner;
  bool nullable = true;
};

/// All that is settled before any record is read.
struct Plan {
  const ReadJob& job;
  InputFormat format;
  std::vector<Source> sources;
  std::vector<std::string> all_names;  ///< Of every column, before `--columns` chooses.
  std::vector<DialectGroup> groups;    ///< At least one.
  Spellings spellings;  ///< The job's, and what the starts of the inputs add to them.
  /// For each input, `kFor` or `kAgainst` if it took more than its start to settle the escape.
  /// Empty until that is needed.
  std::vector<EscapeSign> escapes;
  bool is_of_split = false;  ///< It reads only some stretches of its inputs.
  std::vector<ColumnPrior> priors;
  std::vector<ColumnPlan> columns;
  /// The keys of all JSON sources, as far as they are known. Null if there is no such source.
  std::shared_ptr<const json::Outline> outline;
  bool has_made_up_names = false;
  std::vector<std::string> assumptions;
  std::vector<std::string> notes;
  double parallel_seconds = 0;  ///< How long planning ran on all threads.

  [[nodiscard]] std::unique_ptr<Text> open(const Source& source, bool may_reopen = true) const;
};

/// Finds each input's layout and stretch. Part of `make_plan`.
void find_sources(Plan& plan);

/// Where the last record from `begin` to `end` starts if its writer is still inside a quoted field,
/// and else `end`. A quote that stays open for many lines is taken for a broken one.
std::uint64_t before_open_quote(Text& text, const Dialect& dialect, std::uint64_t begin,
                                std::uint64_t end);

/// Describes the columns, and opens each shape on the text of its first source. Needs `all_names`
/// and each shape's `places`. Part of `make_plan`.
void open_shapes(Plan& plan);

Plan make_plan(const ReadJob& job);

/// Makes the plan anew, since a record may have Spark's escapes.
void plan_for_escapes(Plan& plan);

/// Settles the columns anew, since the records had more in them than `plan.outline`.
void plan_again(Plan& plan, json::Outline outline);

}  // namespace cleave
