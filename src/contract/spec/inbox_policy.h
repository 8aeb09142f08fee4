#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace cleave {

enum class OnChanged : std::uint8_t { kRefuse, kAppend, kReplace };
enum class OnOverlap : std::uint8_t { kRefuse, kSkip, kLoad };

/// What a contract says of the files in its inbox.
struct InboxPolicy {
  OnChanged on_changed = OnChanged::kRefuse;
  std::optional<OnOverlap> on_overlap;
  bool derives_from_name = false;  ///< Equal files then give different rows.
  bool holds_bad_files = false;
  std::string marker;
  std::chrono::duration<double> quiet_for{5};

  [[nodiscard]] OnOverlap overlap_for(bool is_log) const {
    if (on_overlap) return *on_overlap;
    if (is_log) return OnOverlap::kSkip;
    return derives_from_name ? OnOverlap::kLoad : OnOverlap::kRefuse;
  }
};

}  // namespace cleave
