#pragma once

#include <map>
#include <string>
#include <string_view>

namespace cleave {

/// `T(key)`, from a cache that each thread has. It is valid until the thread's next call for `T`.
template <typename T>
T& cached(std::string_view key) {
  constexpr std::size_t kMostKept = 64;
  thread_local std::map<std::string, T, std::less<>> kept;
  thread_local std::pair<const std::string, T>* last = nullptr;
  if (last != nullptr && last->first == key) return last->second;
  last = nullptr;
  auto found = kept.find(key);
  if (found == kept.end()) {
    if (kept.size() == kMostKept) kept.clear();
    found = kept.try_emplace(std::string(key), std::string(key)).first;
  }
  last = &*found;
  return last->second;
}

}  // namespace cleave
