#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "column/evidence.h"
#include "formats/format.h"
#include "formats/job.h"

namespace cleave {

inline constexpr std::uint64_t kUnknownEnd = UINT64_MAX;

/// Among this many inputs or more, small ones may share the layout of the first.
inline constexpr std::size_t kManyFiles = 64;

/// A layout, and how its fields map to columns. Files that are alike may share one.
struct Shape {
  Layout layout;
  std::unique_ptr<FrontEnd> front_end;  ///< Null for an empty file.
  std::vector<std::size_t> places;      ///< For each field, its column among `Plan::all_names`.
  /// For each column of the result, its field, if these files have it.
  std::vector<std::optional<std::size_t>> fields;
  std::size_t group = 0;  ///< Its place in `Plan::groups`.

  [[nodiscard]] const Format& format() const { return *layout.format; }
  [[nodiscard]] bool is_empty() const { return layout.names.empty() && !format().has_keys; }
};

/// The inputs of one dialect. They settle their decimal marks and date orders together, and apart
/// from all others.
struct DialectGroup {
  std::string name;        ///< See `dialect_name`.
  std::string delimiters;  ///< Those that were found, which hint at the decimal mark.
  std::string first_file;
};

struct SourceTail;

/// One input, and the range of its text that holds the records to read.
struct Source {
  Input* input = nullptr;
  std::shared_ptr<Shape> shape;
  std::uint64_t begin = 0;
  std::uint64_t end = kUnknownEnd;
  std::uint64_t first_line = 1;  ///< The line at `begin`.
  bool is_seekable = false;
  Counts skipped;  ///< Outside that range.
  /// The start of a record, from which on the records are another split's. Those before it may
  /// still look ahead as far as `end`.
  std::uint64_t stop = kUnknownEnd;
  std::shared_ptr<SkippedFooter> footer;  ///< Only if the job has extents.
  std::shared_ptr<SourceTail> tail;  ///< Set if it has a tail, or is a stream that may have one.

  [[nodiscard]] std::uint64_t until() const { return std::min(end, stop); }
  [[nodiscard]] bool is_sheet() const { return shape->format().is_sheet; }
};

/// How a column's text is prepared. Its name and declared type are in its `ColumnSpec`.
struct ColumnPlan {
  std::vector<std::string> nulls;
  std::shared_ptr<const Cleaner> cleaner;
  bool nullable = true;
  /// If set, the inputs store the values with a type, and they are taken in this one without text.
  std::shared_ptr<arrow::DataType> typed;
};

/// Has other processes do the steps of planning that open each input.
class Surveyor {
 public:
  virtual ~Surveyor() = default;

  /// Fills in `plan.sources`, of which only the inputs are set.
  virtual void find_sources(Plan& plan) const = 0;
  [[nodiscard]] virtual std::vector<std::string> look_ahead(
      const Plan& plan, std::span<const std::size_t> sources) const = 0;
};

/// Opens an input whose format is known.
inline std::unique_ptr<Text> open_as(const Format& format, Input& input, const ReadJob& job,
                                     bool may_reopen = true) {
  if (format.is_sheet) return format.extract_text(input, job.options, job.control);
  return input.open({job.options.in.encoding, format.is_binary, may_reopen, job.control});
}

/// All that is settled before any record is read.
struct Plan {
  const ReadJob& job;
  Formats formats;
  std::vector<ColumnRules> rules;  ///< The declared columns, from a contract or `--schema`.
  std::shared_ptr<const ValueSettings> settings;  ///< As the options give them.
  const Surveyor* surveyor = nullptr;             ///< Null if this process opens the inputs.
  std::vector<Source> sources;
  bool has_many_files = false;  ///< The whole read has `kManyFiles` inputs, or more.
  /// By source, in its format's own terms: see `Format::answer_questions`. Empty until then.
  std::vector<std::uint8_t> answers;
  std::vector<std::string> all_names;  ///< Of every column, before `--columns` chooses.
  std::vector<DialectGroup> groups;    ///< At least one.
  Spellings spellings;        ///< The job's, and what the starts of the inputs add to them.
  bool is_of_split = false;   ///< It reads only some ranges of its inputs.
  bool is_of_survey = false;  ///< Another process joins its results with those of other ranges.
  std::vector<ColumnSpec> specs;
  std::vector<ColumnPlan> columns;
  /// The keys that the records have, as far as they are known. Null if no format has keys.
  std::shared_ptr<const Outline> outline;
  bool has_made_up_names = false;
  std::vector<std::string> assumptions;
  std::vector<std::string> notes;
  double parallel_seconds = 0;  ///< How long planning ran on all threads.

  [[nodiscard]] bool is_typed() const {
    return std::ranges::any_of(
        sources, [](const Source& one) { return one.shape->layout.typed.has_value(); });
  }

  [[nodiscard]] std::size_t number_of(const Source& source) const {
    return &source - sources.data();
  }

  [[nodiscard]] std::unique_ptr<Text> open(const Source& source, bool may_reopen = true) const {
    if (!source.shape) return open_input(formats, *source.input, job.options, job.control);
    return open_as(source.shape->format(), *source.input, job, may_reopen);
  }

  /// `Format::look_ahead` for each of the sources with these numbers.
  [[nodiscard]] std::vector<std::string> look_ahead(std::span<const std::size_t> numbers) const;
};

}  // namespace cleave
