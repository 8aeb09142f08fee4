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

using TakeBytes = std::function<void(std::string_view)>;

/// Passes on an input's bytes, decompressed.
void read_content(Input& input, const Control* control, const TakeBytes& take);

/// Passes on an input's bytes as they are stored. Only a pipe's come decompressed.
void read_stored(Input& input, const Control* control, const TakeBytes& take);

/// Up to `count` bytes of an input's text from `offset`.
std::string text_at(Input& input, const OpenOptions& options, std::uint64_t offset,
                    std::size_t count);

}  // namespace cleave
