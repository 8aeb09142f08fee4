#pragma once

#include <filesystem>
#include <system_error>

namespace cleave {

/// The absolute path without a trailing slash. Links are resolved in the part that exists.
inline std::filesystem::path real_path(const std::filesystem::path& path, std::error_code& fault) {
  const auto real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, fault), fault);
  return real.has_filename() ? real : real.parent_path();
}

}  // namespace cleave
