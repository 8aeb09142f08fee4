#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace cleave {

/// Throws an I/O error that reads "cannot ACTION NAME: " and what `errno` says.
[[noreturn]] void throw_errno(std::string_view action, const std::string& name);

/// Owns a file descriptor, or none if it is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

  /// Reads at least one byte at `offset`, and throws if the file has shrunk below that. `name` is
  /// for the error message.
  [[nodiscard]] std::size_t read_some(std::uint64_t offset, std::span<char> out,
                                      const std::string& name) const;

 private:
  int number_;
};

}  // namespace cleave
