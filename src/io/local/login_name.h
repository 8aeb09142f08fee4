#pragma once

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <string>

namespace cleave {

/// The name of this process's user, or empty if it has none.
inline std::string login_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : "";
}

}  // namespace cleave
