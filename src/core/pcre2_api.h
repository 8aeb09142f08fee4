#pragma once

// PCRE2 for UTF-8, and what all its callers need.

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <memory>
#include <string>

namespace cleave {

template <typename Object>
using PcreOwner = std::unique_ptr<Object, void (*)(Object*)>;

inline std::string pcre2_message(int fault) {
  std::array<char, 256> message{};
  pcre2_get_error_message(fault, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  return message.data();
}

}  // namespace cleave
