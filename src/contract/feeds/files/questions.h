// What a feed of files asks through `FileQuestions`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contract/feeds/file_questions.h"
#include "contract/feeds/files/file_text.h"
#include "contract/feeds/files/fingerprint.h"
#include "core/digest.h"

namespace cleave {

void each_member(auto& visit, Fingerprint& fingerprint) {
  auto& [size, hash, marks, marked_size, ends_in_record_end, prefixes] = fingerprint;
  visit(size, hash, marks, marked_size, ends_in_record_end, prefixes);
}

/// `take_fingerprint`
struct AskFingerprint {
  static constexpr std::string_view kName = "fingerprint";
  std::vector<std::uint64_t> sizes;
  std::uint64_t enough = UINT64_MAX;

  Fingerprint operator()(Input& input, const Contract& contract, Control& control) const;
  friend void each_member(auto& visit, AskFingerprint& ask) { visit(ask.sizes, ask.enough); }
};

/// `take_body_fingerprint`
struct AskBodyFingerprint {
  static constexpr std::string_view kName = "body fingerprint";
  std::uint64_t tail_begin = 0;

  Fingerprint operator()(Input& input, const Contract& contract, Control& control) const;
};

/// The checksum of the stored bytes, in hex.
struct AskChecksum {
  static constexpr std::string_view kName = "checksum";
  Digest::Algorithm algorithm = Digest::kMd5;

  std::string operator()(Input& input, const Contract& contract, Control& control) const;
};

/// `FileText::boundary_after`
struct AskBoundary {
  static constexpr std::string_view kName = "boundary";
  EarlierLoad load;

  Boundary operator()(Input& input, const Contract& contract, Control& control) const;
  friend void each_member(auto& visit, AskBoundary& ask) {
    visit(ask.load.size, ask.load.begin, ask.load.end, ask.load.may_end_in_reject);
  }
};

/// Whether the text is longer than `size`.
struct AskIsLonger {
  static constexpr std::string_view kName = "is longer";
  std::uint64_t size = 0;

  bool operator()(Input& input, const Contract& contract, Control& control) const;
};

/// False for a file that cannot be read to its end, such as half a gzip file.
struct AskEndsInTrailer {
  static constexpr std::string_view kName = "ends in trailer";

  bool operator()(Input& input, const Contract& contract, Control& control) const;
  friend void each_member(auto& /*visit*/, AskEndsInTrailer& /*ask*/) {}
};

/// None if it has no tail, or if the read will report a fault.
struct AskStartOfTail {
  static constexpr std::string_view kName = "start of tail";

  std::optional<std::uint64_t> operator()(Input& input, const Contract& contract,
                                          Control& control) const;
  friend void each_member(auto& /*visit*/, AskStartOfTail& /*ask*/) {}
};

struct AskIsArchive {
  static constexpr std::string_view kName = "is archive";

  bool operator()(Input& input, const Contract& contract, Control& control) const;
  friend void each_member(auto& /*visit*/, AskIsArchive& /*ask*/) {}
};

}  // namespace cleave
