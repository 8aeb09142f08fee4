#include "repair/field_test.h"

#include <array>

namespace cleave {
namespace {

constexpr std::size_t kMostRecordsLookedAt = 2000;

class KindTally {
 public:
  void add(ValueKind kind) {
    if (kind != ValueKind::kNull) ++counts_[static_cast<std::size_t>(kind)];
  }

  /// The kind of nine values in ten, since a torn record can have the right number of fields too.
  [[nodiscard]] ValueKind kind() const {
    std::size_t total = 0;
    for (const std::size_t count : counts_) total += count;
    for (const ValueKind kind : {ValueKind::kBoolean, ValueKind::kNumber, ValueKind::kTime}) {
      if (counts_[static_cast<std::size_t>(kind)] * 10 > total * 9) return kind;
    }
    return ValueKind::kText;
  }

 private:
  std::array<std::size_t, 5> counts_{};
};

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
  std::vector<ValueKind> kinds;
  for (std::size_t at = 0; at < columns; ++at) {
    const ValueKind aligned =
        from_start[at].kind() == ValueKind::kText ? from_end[at].kind() : from_start[at].kind();
    kinds.push_back(has_regular ? regular[at].kind() : aligned);
  }
  return kinds;
}

}  // namespace cleave
