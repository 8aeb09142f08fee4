#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "core/control.h"
#include "io/input.h"

namespace cleave {

/// When a regular file, or anything about it, last changed. No value for a pipe. Unlike the time
/// of modification, no program can set this back.
std::optional<std::int64_t> change_time_ns(const Input& input);

/// Passes on the first `most` bytes of an input as it is stored, or fewer if it ends. A pipe's
/// bytes come decompressed, and so do any input's with `unpack`.
void read_stored(Input& input, std::uint64_t most, const Control* control,
                 const std::function<void(std::string_view)>& take, bool unpack = false);

/// Up to `count` bytes of an input's text from `offset`.
std::string text_at(Input& input, const OpenOptions& options, std::uint64_t offset,
                    std::size_t count);

}  // namespace cleave
