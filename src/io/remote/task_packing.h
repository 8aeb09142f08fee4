// `pack` and `unpack` for the work that a driver sends to executors. The driver's delegation tokens
// go with it, so that executors need no Kerberos ticket. The bytes must not be stored or logged.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "core/serialization.h"
#include "io/remote/hadoop_tokens.h"

namespace cleave {

template <typename Task>
std::string pack_with_tokens(Task task) {
  return pack(std::pair(remote::shared_hadoop_tokens(), std::move(task)));
}

template <typename Task>
Task unpack_with_tokens(std::string_view bytes) {
  auto [tokens, task] = unpack<std::pair<std::string, Task>>(bytes);
  remote::accept_hadoop_tokens(tokens);
  return std::move(task);
}

}  // namespace cleave
