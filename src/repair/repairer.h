#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "repair/field_kinds.h"
#include "scan/reference.h"

namespace cleave {

/// What was done to a record, as bits.
enum Repair : std::uint8_t { kAbsorbed = 1, kRejoined = 2, kPadded = 4 };

std::string describe_repairs(std::uint8_t repairs);

/// The shape that records must have, and the repairs that were asked for.
struct RepairPlan {
  std::size_t columns = 0;
  bool has_header = false;
  bool trailing_delimiter = false;
  std::optional<std::size_t> absorbing_column;
  bool absorbs_by_type = false;
  bool rejoins = false;
  bool pads = false;
  std::vector<FieldTest> tests;  ///< One for each column, if `absorbs_by_type` or `rejoins`.

  [[nodiscard]] bool absorbs() const { return absorbing_column || absorbs_by_type; }
};

/// Joins `count` fields from `first` on into one, which keeps their delimiters and quotes as text.
void join_fields(std::vector<FieldSpan>& fields, std::size_t first, std::size_t count);

/// Finds how a record with too many fields can be rejoined so that each typed column gets one field
/// that passes its test. Takes time in proportion to columns times surplus fields. One per thread.
class Absorber {
 public:
  enum class Result : std::uint8_t { kRejoined, kNoWay, kSeveralWays, kTooLarge };

  /// Rejoins `fields` if there is exactly one way. Tests see quoted fields without their quotes.
  Result absorb(std::string_view text, std::size_t quote_size, std::span<const FieldTest> tests,
                std::vector<FieldSpan>& fields);

 private:
  std::vector<std::uint8_t> ways_;
};

/// Gives a record exactly one field for each column, or says why it cannot. One per thread.
class RecordRepairer {
 public:
  struct Outcome {
    bool is_incomplete = false;  ///< More text is needed to tell.
    std::uint8_t repairs = 0;
    std::string reason;  ///< Empty if the record is now regular.
    std::string_view advice;
  };

  RecordRepairer(const ReferenceScanner& scanner, const RepairPlan& plan)
      : scanner_(scanner), plan_(plan) {}

  /// Repairs `record`, which was scanned from `text`. Its end may move, even if the repair fails.
  Outcome repair(std::string_view text, bool at_end, Record& record);

 private:
  enum class Rejoin : std::uint8_t { kUnchanged, kJoined, kAmbiguous, kIncomplete };

  bool is_complete(std::string_view text, const Record& record);
  bool fits_types(std::string_view text, const Record& record);
  Rejoin rejoin(std::string_view text, bool at_end, Record& record);
  Rejoin complete_short(std::string_view text, bool at_end, Record& record);
  Rejoin extend_last_field(std::string_view text, bool at_end, Record& record);
  Outcome fix_field_count(std::string_view text, bool at_end, Record& record);
  bool has_runaway_quote(std::string_view text, Record& record);
  void drop_trailing_delimiter(Record& record) const;
  [[nodiscard]] std::string count_mismatch(const Record& record) const;

  const ReferenceScanner& scanner_;
  const RepairPlan& plan_;
  Absorber absorber_;
  Record line_;
  Record joined_;
  std::vector<FieldSpan> trial_;
};

}  // namespace cleave
