#include "incidents/patterns.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>

#include "core/strings.h"

namespace cleave::incidents {
namespace {

// The search reads the text four bytes at a time. A literal of seven always covers one such word:
//   text     |....|.tim|eout|....|
//   literal         tim eout        the gram at offset 3
constexpr std::uint32_t kGramBytes = 4;
constexpr int kShortestLiteral = 2 * kGramBytes - 1;

std::uint32_t gram_at(const char* text) {
  std::uint32_t bytes = 0;
  std::memcpy(&bytes, text, sizeof bytes);
  return bytes | 0x20202020;
}

std::uint32_t gram_slot(std::uint32_t gram) { return gram * 0x9e3779b1U >> 18; }

RE2::Options pattern_options() {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(false);
  return options;
}

}  // namespace

Patterns::Patterns(const std::vector<std::vector<std::string>>& groups)
    : filter_(kShortestLiteral) {
  for (std::size_t at = 0; at < groups.size(); ++at) {
    for (const std::string& pattern : groups[at]) {
      int number = 0;
      filter_.Add("(?m)" + pattern, pattern_options(), &number);
      bits_.push_back(std::uint64_t{1} << at);
    }
  }
  if (bits_.empty()) return;
  filter_.Compile(&literals_);
  for (int literal = 0; literal < std::ssize(literals_); ++literal) {
    const std::string& text = literals_[literal];
    if (count_characters(text) != text.size()) {
      assumed_literals_.push_back(literal);
      continue;
    }
    for (std::uint32_t offset = 0; offset < kGramBytes; ++offset) {
      grams_.push_back({gram_at(&text[offset]), offset, literal});
      may_be_gram_[gram_slot(grams_.back().bytes)] = true;
    }
  }
  std::ranges::sort(grams_, {}, &Gram::bytes);
  filter_.AllPotentials(assumed_literals_, &always_run_);
}

std::string Patterns::syntax_error_in(const std::string& pattern) {
  return RE2(pattern, pattern_options()).error();
}

std::vector<int> Patterns::literals_in(std::string_view text) const {
  std::vector<int> found;
  for (std::size_t at = 0; at + kGramBytes <= text.size(); at += kGramBytes) {
    const std::uint32_t bytes = gram_at(&text[at]);
    if (!may_be_gram_[gram_slot(bytes)]) [[likely]]
      continue;
    for (const Gram& gram : std::ranges::equal_range(grams_, bytes, {}, &Gram::bytes)) {
      const std::string& literal = literals_[gram.literal];
      if (at >= gram.offset &&
          equals_ignoring_case(text.substr(at - gram.offset, literal.size()), literal) &&
          std::ranges::count(found, gram.literal) == 0) {
        found.push_back(gram.literal);
      }
    }
  }
  return found;
}

std::uint64_t Patterns::find(std::string_view text) const {
  const auto run = [&](const std::vector<int>& candidates) {
    std::uint64_t bits = 0;
    for (const int number : candidates) {
      if ((bits & bits_[number]) != 0) continue;
      if (RE2::PartialMatch(text, filter_.GetRE2(number))) bits |= bits_[number];
    }
    return bits;
  };
  std::vector<int> literals = literals_in(text);
  if (literals.empty()) return run(always_run_);
  literals.insert(literals.end(), assumed_literals_.begin(), assumed_literals_.end());
  std::vector<int> candidates;
  filter_.AllPotentials(literals, &candidates);
  return run(candidates);
}

}  // namespace cleave::incidents
