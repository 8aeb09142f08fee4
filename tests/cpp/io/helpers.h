#pragma once

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>

#include "core/arrow_check.h"
#include "io/input.h"
#include "io/spool.h"

namespace cleave {

inline std::string read_all(Text& text, std::size_t step = 50'000) {
  std::string all;
  std::string piece(step, '\0');
  for (std::size_t count = step; count == step;) {
    count = text.read_at(all.size(), piece);
    all.append(piece, 0, count);
  }
  return all;
}

inline std::string text_of(std::string_view bytes, const std::string& encoding = "") {
  return read_all(*memory_input("in.csv", bytes)->open({.encoding = encoding}));
}

/// A pipe that hands over at most `step` bytes at a time, and counts them in `pulled`.
inline std::shared_ptr<Input> trickle(std::string bytes, std::size_t step,
                                      std::size_t* pulled = nullptr) {
  return stream_input("pipe", [bytes = std::move(bytes), step, pulled, at = std::size_t{0}](
                                  std::span<char> out, const Control*) mutable {
    const std::size_t count = bytes.copy(out.data(), std::min(out.size(), step), at);
    at += count;
    if (pulled != nullptr) *pulled = at;
    return count;
  });
}

inline std::string numbered_lines(std::size_t size) {
  std::mt19937 random(7);
  std::string text;
  while (text.size() < size) text += std::to_string(random()) + ",some text\n";
  return text;
}

inline std::string compressed(std::string_view text, arrow::Compression::type type) {
  const auto codec = unwrap(arrow::util::Codec::Create(type, 1));
  const auto sink = unwrap(arrow::io::BufferOutputStream::Create());
  const auto stream = unwrap(arrow::io::CompressedOutputStream::Make(codec.get(), sink));
  check(stream->Write(text));
  check(stream->Close());
  return unwrap(sink->Finish())->ToString();
}

/// The message of the error of `kind` that `action` must throw.
template <typename Action>
std::string failure_of(ErrorKind kind, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

inline testing::AssertionResult mentions(const std::string& message, std::string_view words) {
  return testing::AssertionResult(message.find(words) != std::string::npos)
         << "'" << message << "' lacks '" << words << "'";
}

}  // namespace cleave
