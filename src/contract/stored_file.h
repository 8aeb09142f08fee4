#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "core/control.h"
#include "io/input.h"

namespace cleave {

/// These two give null if there is no such file. The second asks the server of `input`, if that is
/// remote.
std::shared_ptr<Input> find_local_file(const std::string& path);
std::shared_ptr<Input> find_beside(const Input& input, const std::string& name,
                                   const Control* control);

/// Whether both are one local file, even if it has changed between the two listings.
bool is_same_file(const Input& one, const Input& other);

using TakeBytes = std::function<void(std::string_view)>;

/// Passes on an input's bytes, decompressed, until it has passed `enough`.
void read_content(Input& input, const Control* control, const TakeBytes& take,
                  std::uint64_t enough = UINT64_MAX);

/// Passes on an input's bytes as they are stored. Only a pipe's come decompressed.
void read_stored(Input& input, const Control* control, const TakeBytes& take);

/// Up to `count` bytes of an input's text from `offset`.
std::string text_at(Input& input, const OpenOptions& options, std::uint64_t offset,
                    std::size_t count);

}  // namespace cleave
