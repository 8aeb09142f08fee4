#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "contract/feeds/file_questions.h"
#include "core/control.h"
#include "core/setting.h"
#include "io/input.h"

namespace cleave {

/// One fact that a sidecar file states about its input.
struct Claim {
  enum Kind : std::uint8_t { kSize, kMd5, kSha256, kRows };

  Kind kind = kSize;
  std::string value;  ///< A number without leading zeros, or hex in lower case.
  std::string sidecar;
};

/// The files that senders put beside an input: `feed.csv.md5`, `feed.ctl`.
class Sidecars {
 public:
  explicit Sidecars(const Setting& settings);

  [[nodiscard]] bool is_sidecar(std::string_view name) const;

  /// Throws a refusal if a sidecar says nothing usable.
  [[nodiscard]] std::vector<Claim> claims_about(const Input& input, const Control* control) const;

  /// Throws a refusal if the contract requires the sidecar that `input` lacks.
  void accept_none(const Input& input) const;

 private:
  std::vector<std::string> suffixes_;
  bool required_;
};

/// Throws a refusal with the difference if a claim of this `kind` is not `actual`.
void verify_claims(const Input& input, const std::vector<Claim>& claims, Claim::Kind kind,
                   const std::string& actual);

/// The same for the size and the checksums.
void verify_bytes(Input& input, const std::vector<Claim>& claims, FileQuestions& questions);

}  // namespace cleave
