#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace cleave {

/// A running hash of bytes.
class Digest {
 public:
  enum Algorithm : std::uint8_t { kXxh128, kMd5, kSha256 };

  explicit Digest(Algorithm algorithm);
  ~Digest();

  void add(std::string_view bytes);

  /// The hash so far, as `xxh128sum`, `md5sum` and `sha256sum` print it. More bytes may follow.
  [[nodiscard]] std::string hex() const;

  /// Appends the first `count` digits of `hex`, at most 16, much faster. Only for `kXxh128`.
  void append_first_digits(std::size_t count, std::string& out) const;

  /// `algorithm:hex`
  [[nodiscard]] std::string labelled() const;

 private:
  struct State;
  Algorithm algorithm_;
  std::unique_ptr<State> state_;
};

}  // namespace cleave
