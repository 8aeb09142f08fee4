#include "repair/field_kinds.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace cleave {
namespace {

constexpr std::size_t kMostRecordsLookedAt = 2000;

class KindTally {
 public:
  void add(ValueKind kind) {
    if (kind != ValueKind::kNull) ++counts_[static_cast<std::size_t>(kind)];
  }

  /// The kind of over 90% of the values. Not all need agree: a damaged record can be among them.
  [[nodiscard]] ValueKind kind() const {
    const std::size_t total = std::reduce(counts_.begin(), counts_.end());
    for (const ValueKind kind : {ValueKind::kBoolean, ValueKind::kNumber, ValueKind::kTime}) {
      if (counts_[static_cast<std::size_t>(kind)] * 10 > total * 9) return kind;
    }
    return ValueKind::kText;
  }

 private:
  std::array<std::size_t, 5> counts_{};
};

/// Assumes that one column holds all surplus fields: the one that leaves the most others typed.
std::vector<ValueKind> kinds_around_one_column(const std::vector<KindTally>& from_start,
                                               const std::vector<KindTally>& from_end) {
  const auto typed = [](const KindTally& tally) {
    return tally.kind() == ValueKind::kText ? 0 : 1;
  };
  std::size_t first_best = 0;
  std::size_t last_best = 0;
  for (int gain = 0, best = 0, owner = 1; owner < std::ssize(from_start); ++owner) {
    gain += typed(from_start[owner - 1]) - typed(from_end[owner]);
    if (gain > best) first_best = owner;
    if (gain >= best) last_best = owner;
    best = std::max(best, gain);
  }
  std::vector<ValueKind> kinds(from_start.size(), ValueKind::kText);
  for (std::size_t at = 0; at < kinds.size(); ++at) {
    if (at < first_best) kinds[at] = from_start[at].kind();
    if (at > last_best) kinds[at] = from_end[at].kind();
  }
  return kinds;
}

}  // namespace

std::vector<ValueKind> guess_kinds(const ReferenceScanner& scanner, std::string_view sample,
                                   bool at_end, std::size_t columns) {
  std::vector<KindTally> regular(columns);
  std::vector<KindTally> from_start(columns);
  std::vector<KindTally> from_end(columns);
  bool has_regular = false;
  Record record;
  for (std::size_t seen = 0; seen < kMostRecordsLookedAt && record.next < sample.size(); ++seen) {
    scanner.scan(sample, record.next, at_end, record);
    if (record.status == RecordStatus::kIncomplete) break;
    if (record.status != RecordStatus::kOk || record.fields.size() < columns) continue;
    const std::size_t surplus = record.fields.size() - columns;
    has_regular = has_regular || surplus == 0;
    const auto kind = [&](std::size_t at) {
      return kind_of(scanner.value_of(sample, record.fields[at]));
    };
    for (std::size_t at = 0; at < columns; ++at) {
      if (surplus == 0) regular[at].add(kind(at));
      if (has_regular) continue;
      from_start[at].add(kind(at));
      from_end[at].add(kind(at + surplus));
    }
  }
  if (!has_regular) return kinds_around_one_column(from_start, from_end);
  std::vector<ValueKind> kinds(columns);
  std::ranges::transform(regular, kinds.begin(), &KindTally::kind);
  return kinds;
}

}  // namespace cleave
