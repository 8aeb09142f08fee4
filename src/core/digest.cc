#include "core/digest.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <span>

#include "core/error.h"
#include "core/xxhash.h"

namespace cleave {
namespace {

using DigestContext = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

constexpr std::array kAlgorithmNames{"xxh128", "md5", "sha256"};

}  // namespace

struct Digest::State {
  XXH3_state_t fast{};
  DigestContext context{nullptr, EVP_MD_CTX_free};
};

Digest::Digest(Algorithm algorithm) : algorithm_(algorithm), state_(std::make_unique<State>()) {
  if (algorithm == kXxh128) {
    XXH3_128bits_reset(&state_->fast);
    return;
  }
  state_->context.reset(EVP_MD_CTX_new());
  if (EVP_DigestInit(state_->context.get(), algorithm == kMd5 ? EVP_md5() : EVP_sha256()) != 1) {
    throw Error(ErrorKind::kIo,
                fmt::format("this system's OpenSSL offers no {}", kAlgorithmNames[algorithm]));
  }
}

Digest::~Digest() = default;

void Digest::add(std::string_view bytes) {
  if (algorithm_ == kXxh128) {
    XXH3_128bits_update(&state_->fast, bytes.data(), bytes.size());
  } else {
    EVP_DigestUpdate(state_->context.get(), bytes.data(), bytes.size());
  }
}

std::string Digest::hex() const {
  if (algorithm_ == kXxh128) {
    const XXH128_hash_t hash = XXH3_128bits_digest(&state_->fast);
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
  }
  const DigestContext copy(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned size = 0;
  EVP_MD_CTX_copy_ex(copy.get(), state_->context.get());
  EVP_DigestFinal(copy.get(), bytes.data(), &size);
  return fmt::format("{:02x}", fmt::join(std::span(bytes).first(size), ""));
}

void Digest::append_first_digits(std::size_t count, std::string& out) const {
  std::uint64_t bits = XXH3_128bits_digest(&state_->fast).high64;
  for (; count > 0; --count, bits <<= 4) out += "0123456789abcdef"[bits >> 60];
}

std::string Digest::labelled() const {
  return fmt::format("{}:{}", kAlgorithmNames[algorithm_], hex());
}

}  // namespace cleave
