#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.h"
#include "formats/layout.h"
#include "io/input.h"

namespace cleave {

/// An option by its name, without dashes, and a value that `Options::set` takes.
struct OptionValue {
  std::string name;
  std::string value;

  bool operator==(const OptionValue&) const = default;
};

/// How well one delimiter made a table of the sample.
struct DelimiterEvidence {
  std::string delimiter;
  std::size_t fields = 0;    ///< The commonest number in a record.
  std::size_t agreeing = 0;  ///< The records that have that many,
  std::size_t records = 0;   ///< out of these.
};

struct SniffedColumn {
  std::string name;
  std::shared_ptr<arrow::DataType> type;  ///< Of the records that were looked at.
  std::uint64_t nulls = 0;
  std::vector<std::string> examples;

  /// Keeps the first few that differ.
  void add_example(std::string_view value);
};

/// A record that `convert` would refuse.
struct OddRecord {
  std::uint64_t line = 0;
  std::string reason;
  std::string text;  ///< Its start, with control and invalid bytes spelled out.
};

struct LineEnds {
  std::uint64_t lf = 0;
  std::uint64_t crlf = 0;
  std::uint64_t cr = 0;
};

/// What an input really is, judged by its first megabyte or so.
struct SniffReport {
  std::string input;
  std::string encoding;
  bool byte_order_mark = false;
  bool valid_text = true;  ///< Whether all that was looked at is valid in `encoding`.
  std::string compression;
  LineEnds line_ends;

  Layout layout;
  std::uint64_t header_record_skip =
      0;  ///< The `--skip` that passes a record such as `H|20240301`.
  std::vector<DelimiterEvidence> evidence;
  std::vector<SniffedColumn> columns;

  std::uint64_t bytes_examined = 0;  ///< Of text, so after decompression.
  bool whole_input = false;
  std::optional<std::uint64_t> stored_size;
  std::uint64_t records = 0;
  std::map<std::uint64_t, std::uint64_t> fields_per_record;  ///< Fields to number of records.
  std::uint64_t odd_count = 0;
  std::vector<OddRecord> odd_records;  ///< The first few.

  std::vector<std::string> notes;
  /// What to add to the caller's options to read the input, such as `absorb`. A flag has the
  /// value "true". The layout itself is found again without help.
  std::vector<OptionValue> suggestions;
  std::string command;  ///< A `cleave convert` line for a POSIX shell.

  static constexpr std::size_t kOddRecordsShown = 10;

  /// Sets `valid_text` and `line_ends`.
  void describe_text(std::string_view text);
  void add_odd(std::uint64_t line, std::string reason, std::string_view text);
};

/// The `cleave convert` line with the caller's options and the report's suggestions.
std::string convert_command_for(const SniffReport& report, Options options);

/// Both end with a line feed, and are valid UTF-8 whatever the input holds.
std::string report_json(const SniffReport& report);
std::string report_text(const SniffReport& report);

}  // namespace cleave
