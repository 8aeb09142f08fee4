// What the tasks of splits.h and their results hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/tail/tail.h"
#include "read/split_format.h"

namespace cleave {

/// One task's part of the files at a location. See listing.h.
struct ListingShare {
  std::string location;
  std::size_t depth = 0;  ///< The entries whose paths have this many slashes are shared out.
  std::size_t index = 0;
  std::size_t count = 1;
};

struct ListedFile {
  SplitContent::File file;
  std::string pick;
  std::string real_path;  ///< Without links. Empty for a file that is not local.
  bool has_size = false;
  std::optional<FileStatus> status;
  std::optional<FileIdentity> identity;
};

struct SurveyTask {
  enum class Kind : std::uint8_t {
    kList,
    kSniff,      ///< `find_source` for each file.
    kLookAhead,  ///< `Format::look_ahead` for the file of each segment.
    kCheck,      ///< A pass over the segments, without rows.
    kRead,       ///< One with rows, which go to a sink or to the learner of templates.
  };
  /// The part of an `Extent` that says what to read.
  struct Wanted {
    std::uint64_t begin = 0;
    bool whole_records_only = false;
    bool may_grow = false;
  };

  Kind kind = Kind::kCheck;
  bool is_for_templates = false;  ///< It belongs to the read that learns them.
  bool takes_bad_records = false;
  std::vector<Spellings> spellings;  ///< One, if the job has any.
  SplitContent content;

  ListingShare share;

  // For sniffing. The vectors have an entry for each file, or are empty.
  bool has_many_files = false;
  std::vector<std::uint8_t> answers;
  std::vector<Wanted> extents;

  // For a pass. An offset that is nominal stands for the likeliest start of a record from there on.
  bool is_begin_nominal = false;
  bool is_end_nominal = false;
  std::vector<std::pair<std::size_t, std::uint64_t>> guessed_starts;
  std::uint64_t chunk_bytes = 0;
  std::uint64_t segment_bytes = 0;  ///< The least distance between the starts that it reports.
};

/// A `Source`, with the parts of its layout that only planning needs.
struct SniffedSource {
  std::vector<SplitContent::FileShape> shape;  ///< One, unless it shares that of the first input.
  std::vector<std::string> assumptions;
  std::vector<std::string> notes;
  std::vector<ColumnDateOrder> date_order;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t first_line = 0;
  bool is_seekable = false;
  Counts skipped;
  std::vector<SkippedFooter> footer;
  bool may_have_tail = false;
  std::vector<Tail> tail;
};

/// What a pass made of one of its task's segments.
struct SurveyedSegment {
  std::vector<Segment> parts;  ///< Of some `segment_bytes` each. Their `source` means nothing.
  std::uint64_t end = 0;
  std::uint64_t end_line = 0;
  bool is_confirmed = false;
  std::vector<Tail> tail;  ///< That of a stream, if the pass found one.
};

struct SurveyResult {
  struct Failure {
    ErrorKind kind = ErrorKind::kData;
    std::string message;
    std::string file;
    std::uint64_t line = 0;
    std::string column;
    bool is_archive = false;

    [[noreturn]] void raise() const;
  };

  std::vector<Failure> failure;  ///< If there is one, only `begin` is of use besides.
  std::vector<ListedFile> files;
  std::vector<SniffedSource> sources;
  std::vector<std::string> findings;

  // Of a pass. See `PassResult`.
  std::optional<std::uint64_t> begin;  ///< None if it could not guess, and so read nothing.
  std::vector<SurveyedSegment> segments;
  GroupEvidence evidence;
  bool types_held = true;
  bool missed_guessed_start = false;
  bool has_open_question = false;
  bool stopped_early = false;
  std::vector<Outline> grown_outline;
  std::vector<std::string> notes;
  std::string template_shapes;
};

std::string pack_survey_task(SurveyTask task);
std::string pack_survey_result(SurveyResult result);

/// These throw a usage error for bytes that another version wrote.
SurveyTask unpack_survey_task(std::string_view bytes);
SurveyResult unpack_survey_result(std::string_view bytes);

/// An optional value travels as a vector of one or none.
template <typename Value>
std::vector<Value> as_vector(const std::optional<Value>& value) {
  return value ? std::vector{*value} : std::vector<Value>();
}

}  // namespace cleave
