// Keys and their order, in a fixed size whatever their columns are.
#pragma once

#include <arrow/type_fwd.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/columnar/columnar_file.h"

namespace cleave {

/// The 128-bit hash that stands for a key. Tables store these, so the way to compute them is part
/// of the table format.
struct KeyHash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  /// As in SQL, a key that contains a null equals no other.
  [[nodiscard]] bool is_null() const { return low == 0 && high == 0; }
  auto operator<=>(const KeyHash&) const = default;
};

enum class Nulls : std::uint8_t { kMatchNothing, kAreValues };

/// Whether a column of `type` can be part of a key.
bool can_be_key(const arrow::DataType& type);

/// Equal for two types whose equal values have equal hashes and ranks, such as `int` and `long`.
std::string key_type_name(const arrow::DataType& type);

std::vector<KeyHash> hash_keys(const arrow::RecordBatch& rows, std::span<const int> columns,
                               Nulls nulls = Nulls::kMatchNothing);

/// The places of the columns called `names`, which must all be there.
std::vector<int> columns_named(const arrow::Schema& schema, std::span<const std::string> names);

/// Orders the records of one key by their `latest_by`. A null comes first.
struct Rank {
  std::uint64_t first = 0;
  std::uint64_t second = 0;

  auto operator<=>(const Rank&) const = default;
};

/// Why these columns cannot order a merge, or empty if they can.
std::string why_no_rank(const arrow::Schema& schema, std::span<const int> columns);

std::vector<Rank> rank_rows(const arrow::RecordBatch& rows, std::span<const int> columns);

/// For each column of a key, the range of its values if they are integers, dates or times. A search
/// for the keys can then skip the row groups that lie outside.
class KeyRanges {
 public:
  using Range = typed_input::IntegerRange;

  KeyRanges() = default;
  KeyRanges(const arrow::RecordBatch& rows, std::span<const int> columns);

  void merge(const KeyRanges& other);

  /// Whether no key has a value of `stored` in its column `at`.
  [[nodiscard]] bool exclude(std::size_t at, const Range& stored) const;

  /// Nothing unless `values` are of a type that has a range.
  static std::optional<Range> range_of(const arrow::Array& values);

  /// For core/serialization.h.
  friend void each_member(auto& visit, KeyRanges& keys) { visit(keys.ranges_); }

 private:
  std::vector<std::optional<Range>> ranges_;
};

}  // namespace cleave
