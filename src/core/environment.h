#pragma once

#include <cstdlib>
#include <string>

namespace cleave {

/// The value of a variable, or `otherwise` if it is unset or empty.
inline std::string environment(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr && *value != '\0' ? value : otherwise;
}

inline std::string temporary_folder() { return environment("TMPDIR", "/tmp"); }

/// The name template for `mkdtemp` and `mkostemp`.
inline std::string temporary_pattern() { return temporary_folder() + "/cleave-XXXXXX"; }

}  // namespace cleave
