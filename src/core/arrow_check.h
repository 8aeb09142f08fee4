#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <utility>

#include "core/error.h"

namespace cleave {

/// Turns a failure inside Arrow into an Error.
inline void check(const arrow::Status& status) {
  if (!status.ok()) {
    throw Error(status.IsInvalid() ? ErrorKind::kData : ErrorKind::kIo, status.message());
  }
}

template <typename T>
T unwrap(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace cleave
