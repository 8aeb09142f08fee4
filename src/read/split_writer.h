// From a plan to what its splits and the tasks of its surveys hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "formats/plan.h"
#include "read/split_format.h"

namespace cleave {

inline constexpr std::uint64_t kOpeningCost = 16 << 10;  ///< Of a file, in bytes of text.

/// The size of a segment, which is an estimate for a stream whose end is not known.
std::uint64_t text_bytes(const Plan& plan, const Segment& segment);

Segment whole_segment(const Plan& plan, std::size_t source);

/// Divides `segments` into runs of about `bytes` each. There is at least one.
std::vector<std::span<const Segment>> group_segments(const Plan& plan,
                                                     std::span<const Segment> segments,
                                                     std::uint64_t bytes);

/// Each task would decompress a solid archive from its start, so its members stay together.
bool may_part(const Input& before, const Input& input);

/// Throws the usage error for inputs that store values with types, which tasks cannot share.
[[noreturn]] void refuse_typed_inputs();

SplitContent::FileShape packed_shape(const Shape& shape);

/// Says how another process finds the inputs of a job.
class InputLocator {
 public:
  /// `given` are the inputs before any archive among them was expanded.
  InputLocator(const Inputs& given, bool may_grow);

  /// Without its shape and end.
  [[nodiscard]] SplitContent::File of(const Input& input) const;

 private:
  std::unordered_map<const Input*, std::size_t> places_;
  bool may_grow_;
};

class SplitWriter {
 public:
  /// `blank` has what the plan does not tell: the evidence, the templates and `is_checked`.
  SplitWriter(const Plan& plan, const InputLocator& names, SplitContent blank);

  /// Consecutive segments of one source become one.
  [[nodiscard]] SplitContent content(std::span<const Segment> segments) const;

 private:
  void find_witnesses();

  const Plan& plan_;
  const InputLocator& names_;
  SplitContent blank_;
  std::unordered_map<const Shape*, std::size_t> first_users_;
  std::vector<std::size_t> witnesses_;  // Sources without which the columns would come out wrong.
};

}  // namespace cleave
