#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cleave::templates {

/// A 128-bit hash, wide enough to stand for its text.
struct Fingerprint {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Fingerprint&) const = default;
};

Fingerprint fingerprint(std::string_view text);

/// The first line of `message` that is not blank, with `0` for each number and each id that has
/// digits. Words such as `utf8` stay. The result points into `room`.
///
/// This is the only step that every message takes. All else depends on the skeleton alone, and so
/// is done once for the many messages that share one.
std::string_view skeleton_of(std::string_view message, std::string& room);

}  // namespace cleave::templates
