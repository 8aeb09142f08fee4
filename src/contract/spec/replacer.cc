#include "contract/spec/replacer.h"

#include <fmt/format.h>

#include <atomic>
#include <cstdint>
#include <cstring>

#include "core/error.h"
#include "core/strings.h"
#include "sql/syntax.h"

namespace cleave {
namespace {

constexpr std::size_t kEngineCopies = 8;

// Whether any byte is from `first` to `first + span`, tested sixteen at a time.
bool has_byte_in(std::string_view text, unsigned char first, unsigned char span) {
  using Bytes = unsigned char __attribute__((vector_size(16)));
  if (text.size() < sizeof(Bytes)) {
    bool found = false;
    for (const char c : text) found |= static_cast<unsigned char>(c - first) <= span;
    return found;
  }
  Bytes found{};
  for (std::size_t at = 0; at < text.size(); at += sizeof(Bytes)) {
    Bytes block;
    std::memcpy(&block, text.data() + std::min(at, text.size() - sizeof block), sizeof block);
    found |= static_cast<Bytes>(block - first <= span);
  }
  std::array<std::uint64_t, 2> halves{};
  std::memcpy(halves.data(), &found, sizeof found);
  return (halves[0] | halves[1]) != 0;
}

}  // namespace

Replacer::Replacer(const std::string& pattern, std::string_view replacement)
    : rewrite_(sql::as_re2_rewrite(replacement)) {
  for (std::size_t copy = 0; copy < kEngineCopies; ++copy) {
    engines_.push_back(std::make_unique<RE2>(pattern, RE2::Quiet));
  }
  if (!engines_[0]->ok()) {
    throw Error(ErrorKind::kUsage, "this is no RE2 pattern: " + visible(engines_[0]->error()));
  }
  if (RE2::MaxSubmatch(rewrite_) > engines_[0]->NumberOfCapturingGroups()) {
    throw Error(ErrorKind::kUsage,
                fmt::format("the replacement uses group {}, which the pattern lacks; write \\$ for "
                            "a dollar sign",
                            RE2::MaxSubmatch(rewrite_)));
  }
  int group = 0;
  for (auto rest = replacement; RE2::FindAndConsume(&rest, R"((?:^|[^\\])\$([1-9]\d))", &group);) {
    if (group > engines_[0]->NumberOfCapturingGroups()) continue;
    throw Error(ErrorKind::kUsage,
                "a replacement can use only the groups $0 to $9; write the others as (?:...)");
  }
  find_first_bytes(pattern);
  if (rewrite_.find('\\') == std::string::npos) find_character_class(pattern);
}

void Replacer::find_first_bytes(const std::string& pattern) {
  // `PossibleMatchRange` holds for a match at the start of a text. A word boundary may match
  // differently further on.
  if (pattern.find("\\b") != std::string::npos || pattern.find("\\B") != std::string::npos) return;
  std::string least;
  std::string most;
  if (!engines_[0]->PossibleMatchRange(&least, &most, 4) || least.empty() || most.empty()) return;
  needs_first_byte_ = true;
  first_ = static_cast<unsigned char>(least[0]);
  span_ = static_cast<unsigned char>(most[0] - least[0]);
}

void Replacer::find_character_class(const std::string& pattern) {
  static const RE2 repeated_class(
      R"((\[\^?(?:[^\[\]\\]|\\.)+\]|\\[sSdDwWtrn[:punct:]]|[^\\.^$|?*+()\[\]{}]))"
      R"((\+|\{([1-9])\,\})?)");
  std::string one;
  std::string repeat;
  std::string least;
  if (!RE2::FullMatch(pattern, repeated_class, &one, &repeat, &least) || one == "[^]") return;
  const RE2 member(one, RE2::Quiet);
  if (!member.ok()) return;
  for (int byte = 0; byte < 0x80; ++byte) {
    members_[byte] = RE2::FullMatch(std::string(1, static_cast<char>(byte)), member);
  }
  shortest_run_ = least.empty() ? 1 : least[0] - '0';
  longest_run_ = repeat.empty() ? 1 : SIZE_MAX;
}

bool Replacer::replace_runs(std::string_view text, std::string& out) const {
  const auto is_member = [&](std::size_t at) {
    return members_[static_cast<unsigned char>(text[at])];
  };
  out.clear();
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (!is_member(at)) {
      ++at;
      continue;
    }
    const std::size_t start = at++;
    while (at < text.size() && at - start < longest_run_ && is_member(at)) ++at;
    const bool is_same = at - start == 1 && rewrite_.size() == 1 && text[start] == rewrite_[0];
    if (at - start < shortest_run_ || is_same) continue;
    out.append(text, copied, start - copied).append(rewrite_);
    copied = at;
  }
  if (copied > 0) out.append(text, copied);
  return copied > 0;
}

bool Replacer::replace(std::string_view text, std::string& out) const {
  if (needs_first_byte_ && !has_byte_in(text, first_, span_)) return false;
  if (shortest_run_ > 0) {
    const bool class_is_ascii = needs_first_byte_ && first_ + span_ < 0x80;
    if (class_is_ascii || !has_byte_in(text, 0x80, 0x7F)) return replace_runs(text, out);
  }
  static std::atomic<std::size_t> threads_seen = 0;
  thread_local const std::size_t copy = threads_seen++ % kEngineCopies;
  out = text;
  return RE2::GlobalReplace(&out, *engines_[copy], rewrite_) > 0;
}

}  // namespace cleave
