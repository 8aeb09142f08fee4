#include "contract/feeds/files/questions.h"

#include "contract/input_bytes.h"
#include "contract/spec/trailer.h"
#include "formats/list.h"
#include "io/archive/archive.h"

namespace cleave {

Fingerprint AskFingerprint::operator()(Input& input, const Contract& contract,
                                       Control& control) const {
  return take_fingerprint(input, contract.reading, {sizes.begin(), sizes.end()}, &control, enough);
}

Fingerprint AskBodyFingerprint::operator()(Input& input, const Contract& contract,
                                           Control& control) const {
  return take_body_fingerprint(input, contract.reading, tail_begin, &control);
}

std::string AskChecksum::operator()(Input& input, const Contract& /*contract*/,
                                    Control& control) const {
  Digest digest(algorithm);
  read_stored(input, &control, [&](std::string_view bytes) { digest.add(bytes); });
  return digest.hex();
}

Boundary AskBoundary::operator()(Input& input, const Contract& contract, Control& control) const {
  return FileText(input, contract.reading, &control).boundary_after(load);
}

bool AskIsLonger::operator()(Input& input, const Contract& contract, Control& control) const {
  const bool is_binary = formats_for(contract.reading).back()->is_binary;
  const OpenOptions options{
      .encoding = contract.reading.in.encoding, .binary = is_binary, .control = &control};
  return !text_at(input, options, size, 1).empty();
}

bool AskEndsInTrailer::operator()(Input& input, const Contract& contract, Control& control) const {
  try {
    return contract.trailer->match(find_skipped_footer(borrowed(input), contract.reading, &control))
        .has_value();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    return false;
  }
}

std::optional<std::uint64_t> AskStartOfTail::operator()(Input& input, const Contract& contract,
                                                        Control& control) const {
  try {
    const Tail tail =
        find_input_tail(borrowed(input), contract.reading, &control, contract.columns);
    if (tail.lines > 0 && tail.doubt.empty() && tail.failure.empty()) return tail.begin;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
  }
  return std::nullopt;
}

bool AskIsArchive::operator()(Input& input, const Contract& /*contract*/, Control& control) const {
  return Archives(1, &control).members_of({borrowed(input)}).has_value();
}

}  // namespace cleave
