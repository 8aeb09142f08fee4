#include "io/input.h"

#include "io/decode/text_source.h"

namespace cleave {
namespace {

class MemoryBytes final : public StoredBytes {
 public:
  explicit MemoryBytes(std::string_view bytes) : bytes_(bytes) {}

  std::size_t read_some(std::uint64_t offset, std::span<char> out) override {
    return offset < bytes_.size() ? bytes_.copy(out.data(), out.size(), offset) : 0;
  }

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return bytes_.size(); }

 private:
  std::string_view bytes_;
};

class MemoryInput final : public Input {
 public:
  MemoryInput(std::string name, std::string_view bytes) : Input(std::move(name)), bytes_(bytes) {}

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return bytes_.size(); }
  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& /*options*/) override {
    return std::make_unique<MemoryBytes>(bytes_);
  }

 private:
  std::string_view bytes_;
};

}  // namespace

std::unique_ptr<Text> Input::open(const OpenOptions& options) {
  return open_text(name_, open_stored(options), options);
}

std::shared_ptr<Input> memory_input(std::string name, std::string_view bytes) {
  return std::make_shared<MemoryInput>(std::move(name), bytes);
}

}  // namespace cleave
