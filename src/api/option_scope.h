#pragma once

#include <cstdint>

#include "core/options.h"

namespace cleave {

/// Which options a command or function takes. All but `kNone` take those under Resources.
enum class OptionScope : std::uint8_t { kNone, kResources, kReading, kWriting, kAll };

constexpr bool in_scope(const OptionSpec& spec, OptionScope scope) {
  if (scope == OptionScope::kNone) return false;
  if (scope == OptionScope::kAll || spec.group == "Resources") return true;
  const bool is_for_writing = spec.group == "Output" && spec.name != "provenance";
  return scope == (is_for_writing ? OptionScope::kWriting : OptionScope::kReading);
}

}  // namespace cleave
