#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace cleave {

/// Column names, found by their exact spelling or else in any letter case.
class NameIndex {
 public:
  NameIndex() = default;
  explicit NameIndex(std::span<const std::string> names);

  /// Returns the new name's place.
  std::size_t add(const std::string& name);

  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;

  /// Throws a usage error that names `option` and the nearest column.
  [[nodiscard]] std::size_t require(const std::string& name, std::string_view option) const;

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> exact_;
  std::unordered_map<std::string, std::size_t> folded_;
};

}  // namespace cleave
