// Builders of strings and binary values.
#include <arrow/array/data.h>
#include <simdutf.h>

#include <charconv>

#include "column/builder.h"

namespace cleave {
namespace {

class TextBuilder : public ColumnBuilder {
 public:
  using ColumnBuilder::ColumnBuilder;

 protected:
  void convert(const Run& run) override {
    auto* offsets = offsets_.reserve<std::int32_t>(size() + 1 + run.cells.count, 0, run.growth);
    offsets[0] = 0;
    const std::int32_t start = offsets[size()];
    char* bytes = bytes_.reserve<char>(start + run.sizes.total, kernels::kTextOverrun, run.growth);
    write(run, start, bytes, offsets + size() + 1);
  }

  virtual void write(const Run& run, std::int32_t offset, char* bytes, std::int32_t* ends) {
    kernels::copy_text(run.cells, run.sizes.longest, offset, bytes, ends);
  }

  void finish_into(arrow::ArrayData& array) override {
    auto* offsets = offsets_.reserve<std::int32_t>(size() + 1, 0, 1);
    offsets[0] = 0;
    const auto total = static_cast<std::size_t>(offsets[size()]);
    array.buffers.push_back(offsets_.finish((size() + 1) * sizeof(std::int32_t)));
    array.buffers.push_back(bytes_.finish(total));
  }

 private:
  GrowingBuffer offsets_;
  GrowingBuffer bytes_;
};

/// Reads PostgreSQL's `\x00ff`.
std::optional<std::size_t> decode_hex(std::string_view text, char* out) {
  if (!text.starts_with("\\x") || text.size() % 2 != 0) return std::nullopt;
  for (const char* pair = text.begin() + 2; pair != text.end(); pair += 2) {
    std::uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    *out++ = static_cast<char>(byte);
  }
  return text.size() / 2 - 1;
}

std::optional<std::size_t> decode_base64(std::string_view text, char* out) {
  const simdutf::result decoded = simdutf::base64_to_binary(text.data(), text.size(), out);
  return decoded.is_ok() ? std::optional(decoded.count) : std::nullopt;
}

/// `kDecode` writes a value's bytes and returns their count, or nothing if its text is invalid.
template <auto kDecode>
class DecodingBuilder final : public TextBuilder {
 public:
  using TextBuilder::TextBuilder;

 private:
  void write(const Run& run, std::int32_t offset, char* bytes, std::int32_t* ends) override {
    for (std::size_t row = 0; row < run.cells.count; ++row) {
      const std::optional<std::size_t> count = kDecode(run.cells[row], bytes + offset);
      if (!count && !run.cells.is_null(row)) run.set_misfit(row);
      ends[row] = offset += static_cast<std::int32_t>(count.value_or(0));
    }
  }
};

}  // namespace

std::unique_ptr<ColumnBuilder> make_text_builder(const ValueParser& parser) {
  if (parser.type->id() == arrow::Type::BINARY && parser.settings->hex_binary) {
    return std::make_unique<DecodingBuilder<decode_hex>>(parser);
  }
  if (parser.type->id() == arrow::Type::BINARY && parser.settings->base64_binary) {
    return std::make_unique<DecodingBuilder<decode_base64>>(parser);
  }
  return std::make_unique<TextBuilder>(parser);
}

}  // namespace cleave
