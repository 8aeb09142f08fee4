#pragma once

#include <algorithm>
#include <string_view>

namespace cleave {

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr bool contains_any(std::string_view text, std::string_view bytes) {
  return text.find_first_of(bytes) != std::string_view::npos;
}

constexpr bool contains_only(std::string_view text, std::string_view bytes) {
  return text.find_first_not_of(bytes) == std::string_view::npos;
}

constexpr bool is_among(char c, std::string_view bytes) {
  return std::ranges::find(bytes, c) != bytes.end();
}

}  // namespace cleave
